"""Predicted bank conflicts against Nsight Compute's counters. As a program, this launches a warp for each pattern."""

from __future__ import annotations

import csv
import subprocess
import sys

import numpy as np

import heddle as hd
from benchmarks import BenchmarkError
from benchmarks.race import print_row
from heddle.layout.banks import conflicts
from heddle.layout.text import formula

PATTERNS = [  # Each lane's address in bytes.
    *(("ld.b32", text) for text in ("4*l", "8*l", "128*l", "132*l", "0*l", "l%4*128", "48*l")),
    *(("st.b32", text) for text in ("4*l", "64*l", "l/2*128")),
    *(("ld.b64", text) for text in ("8*l", "16*l", "l%16*8", "l/2*8", "l/2*16", "l%16*128+l/16*8", "(l%2+l/4*2)*8")),
    *(("st.b64", text) for text in ("8*l", "32*l", "l/2*8")),
    *(("ld.b128", text) for text in ("16*l", "128*l", "144*l", "l%8*16", "l/2*16", "l/4*64", "0*l", "l%8*64+l/8*16")),
    *(("st.b128", text) for text in ("16*l", "64*l", "l/2*16")),
    *(("ldmatrix.x4", text) for text in ("16*l", "l%16*128+l/16*16", "l%16*128+(l/16^l%8)*16", "l%16*32+l/16*16")),
]
_WAVEFRONTS, _CONFLICTS = (
    "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
)
_VECTORS = {32: "", 64: ".v2", 128: ".v4"}


@hd.kernel
def touch(text: hd.Const[str], addresses: hd.Slice[hd.i32], out: hd.DisjointSlice[hd.u32]) -> None:
    lane = hd.thread.index_1d()
    with hd.unsafe():
        place = hd.shared_array(hd.u8, 8192).pointer + addresses[lane]
        words = hd.ptx(text, place.shared_address, updates=tuple(hd.u32(lane + n) for n in range(4)))
        out[lane] = sum(words)


def _addresses(pattern: str) -> list[int]:
    return [address for (address,) in map(formula(pattern, "l"), range(32))]


def _ptx(instruction: str) -> str:
    if instruction == "ldmatrix.x4":
        return "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
    verb, bits = instruction.split(".b")
    words = "{" + ", ".join(f"%{n}" for n in range(int(bits) // 32)) + "}"
    return f"{verb}.volatile.shared{_VECTORS[int(bits)]}.b32 " + (
        f"{words}, [%4];" if verb == "ld" else f"[%4], {words};"
    )


def compare(ncu: str) -> None:
    command = [
        ncu,
        "--clock-control",
        "none",
        "--csv",
        "--page",
        "raw",
        "--metrics",
        f"{_WAVEFRONTS},{_CONFLICTS}",
        sys.executable,
        "-m",
        __name__,
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    rows = list(csv.DictReader(line for line in done.stdout.splitlines() if line.startswith('"')))[1:]
    if done.returncode or len(rows) != len(PATTERNS) + 1:
        raise BenchmarkError(f"ncu failed: {done.stdout[-2000:]}{done.stderr[-2000:]}")
    idle, *counted = [(int(float(row[_WAVEFRONTS])), int(float(row[_CONFLICTS]))) for row in rows]
    print_row("Instruction", "Address", "Wavefronts", "Counted", "Conflicts", "Counted")
    print_row("---", "---", *["--:"] * 4)
    agreed = 0
    for (instruction, pattern), (wavefronts, extra) in zip(PATTERNS, counted, strict=True):
        cost = conflicts(instruction, _addresses(pattern))
        figures = cost.wavefronts, wavefronts - idle[0], cost.wavefronts - cost.phases, extra - idle[1]
        print_row(instruction, f"`{pattern}`", *map(str, figures))
        agreed += figures[::2] == figures[1::2]
    print(f"\n{agreed} of {len(PATTERNS)} agree. A launch with no access counted {idle}, which is taken off.")


if __name__ == "__main__":
    with hd.Context("cuda"):
        for text, pattern in [("", "l"), *((_ptx(instruction), pattern) for instruction, pattern in PATTERNS)]:
            touch[hd.LaunchConfig(1, 32)](text, np.array(_addresses(pattern), np.int32), np.zeros(32, np.uint32))
