"""Loops with several entries, which NVIDIA's assembler must not be shown."""

import re
from random import Random

import pytest

from heddle.backend.ptx.loop_entries import merge_loop_entries

TWO_ENTRIES = r"""
#include <cstdio>
__global__ void k(const unsigned* in, unsigned* out) {
  unsigned sum = 0;
#pragma unroll 1
  for (int round = 0; round < 2; round++) {
    int tries = 0;
    if (threadIdx.x > 21) goto middle;
  top:
    sum = sum * 3 + in[round];
  middle:
    sum += in[40 + threadIdx.x];
    if (++tries < 2 && in[99] % 5) goto top;
    sum = sum * 5 + in[round + 7];
  }
  out[threadIdx.x] = sum;
}
int main() {
  unsigned* in;
  cudaMallocManaged(&in, 1024);
  for (int i = 0; i < 100; i++) in[i] = i * i + 1;
  k<<<1, 32>>>(in, in + 128);
  cudaDeviceSynchronize();
  for (int i = 0; i < 32; i++) printf("%u ", in[128 + i]);
}
"""


def test_lanes_that_enter_a_loop_at_two_places_keep_their_own_rounds(cuda, target):
    def expected(lane):
        total, given = 0, [i * i + 1 for i in range(100)]
        for round in range(2):
            for from_top in (lane <= 21, True):
                total = (total * 3 + given[round] if from_top else total) + given[40 + lane]
            total = total * 5 + given[round + 7]
        return str(total)

    assert cuda.run(TWO_ENTRIES, target).stdout.split() == [expected(lane) for lane in range(32)]


@pytest.mark.parametrize("flags", [[], ["-lineinfo"]])
def test_its_ptx_has_one_entry(heddle, tmp_path, flags):
    (tmp_path / "k.cu").write_text(TWO_ENTRIES)
    ptx = heddle("pipeline", "k.cu", "--stage", "ptx", *flags).stdout
    assert "%is_entry" in ptx
    assert collapses(ptx)


@pytest.mark.parametrize(
    "inline",
    [
        r"$L__BB9_1:\nsetp.gt.u32 p, 1, 9;\n@p bra $L__BB9_1;",
        r"setp.eq.u32 p, 1, 9;\n@p\nexit;",
    ],
    ids=["label", "exit"],
)
def test_inline_ptx_is_not_taken_for_the_compilers_own_blocks(heddle, tmp_path, inline):
    statement = f'asm volatile("{{ .reg .pred p;\\n{inline}\\n}}" : "+r"(sum));'
    source = TWO_ENTRIES.replace("  middle:", f"{statement}\nmiddle: {statement}")
    (tmp_path / "k.cu").write_text(source)
    heddle("cc", "-ptx", "k.cu", "-o", "k.ptx")
    ptx = (tmp_path / "k.ptx").read_text()
    assert ptx.count(inline.replace(r"\n", "\n")) == 2
    assert "%is_entry" in ptx
    assert collapses(re.sub(r"(?s)// begin inline asm.*?// end inline asm", "", ptx))


def test_a_round_of_duffs_device_passes_the_header_once():
    entries = range(1, 9)
    lines = [".visible .entry k()", "{", *(f"\t@%p bra $L__BB0_{entry};" for entry in entries[1:])]
    lines += [f"$L__BB0_{entry}:\n\tvisit {entry};" for entry in entries]
    after = merge_loop_entries("\n".join([*lines, "\t@%p bra $L__BB0_1;", "\tret;", "}\n"]))
    assert collapses(after)
    assert after.count("mov.b32") == len(entries) + 1


def random_function(rng):
    count = rng.randint(2, 12)

    def label():
        return f"$L__BB0_{rng.randint(1, count)}"

    lines = [".visible .entry k()", "{"]
    for block in range(count + 1):
        lines += [f"$L__BB0_{block}:"] * (block > 0) + [f"\tvisit {block};"]
        lines += [f"\t@%p bra {label()};" for _ in range(rng.randint(0, 2))]
        inline_loop = "\t{\nAGAIN:\n@%p bra DONE;\nbra AGAIN;\nDONE:\n}"
        table = f"$L_brx_{block}: .branchtargets\n\t{label()},\n\t{label()};\n\tbrx.idx %r, $L_brx_{block};"
        lines.append(rng.choice(["", "", inline_loop, table, f"\tbra.uni {label()};", "\tret;"]))
    return "\n".join([*lines, "\tret;", "}\n"])


def visits(ptx, choices):
    """The blocks that a thread goes through, when `choices` decides its branches."""
    lines, at, seen, registers = [line.strip() for line in ptx.splitlines()], 0, [], {}
    while len(seen) < 50 and lines[at] != "ret;":
        line, at = lines[at], at + 1
        match re.findall(r"[^\s,;]+", line):
            case ["visit", block]:
                seen.append(block)
            case ["mov.b32", register, value]:
                registers[register] = value
            case ["setp.eq.b32", register, other, value]:
                registers[f"@{register}"] = registers[other] == value
            case ["bra" | "bra.uni", target] if "BB" in target:
                at = lines.index(f"{target}:")
            case [guard, "bra", target] if "BB" in target and registers.get(guard, guard == "@%p"):
                at = lines.index(f"{target}:") if guard != "@%p" or choices.random() < 0.5 else at
            case ["brx.idx", *_]:
                at = lines.index(f"{lines[at - choices.choice((2, 3))][:-1]}:")
    return seen


def collapses(ptx):
    """Hecht and Ullman's test of reducibility: merge each block that has one predecessor into it."""
    parts = ["start", *re.split(r"(?m)^(\$L__BB\w+):", ptx)]
    edges = {}
    for label, text, following in zip(parts[::2], parts[1::2], [*parts[2::2], None], strict=True):
        edges[label] = set(re.findall(r"\$L__BB\w+", text))
        if following and not re.search(r"\t(bra\.uni|brx|ret)[^;]*;[^;]*\Z", text):
            edges[label].add(following)
    live = ["start"]
    for label in live:
        live += edges[label].difference(live)
    for _ in list(live):
        for label in live[1:]:
            sources = [other for other in live if other != label and label in edges[other]]
            if len(sources) == 1:
                edges[sources[0]] |= edges[label]
                live.remove(label)
    return len(live) == 1


def test_any_graph_becomes_reducible_and_keeps_its_paths():
    changed = 0
    for seed in range(400):
        before = random_function(Random(seed))
        after = merge_loop_entries(before)
        assert collapses(after)
        assert (after == before) == collapses(before)
        assert all(visits(after, Random(path)) == visits(before, Random(path)) for path in range(8))
        changed += after != before
    assert changed > 40
