"""Feeds damaged input to the parsers. Each must give a result or one of Heddle's errors, and quickly."""

from __future__ import annotations

import random
import re
import signal
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

from support.programs import HEDDLE, REPOSITORY, execute

from heddle import fatbin
from heddle.compiler.options import DeviceOptions
from heddle.dialects.fsl.description import from_yaml
from heddle.dialects.quantum import modules
from heddle.dialects.quantum.qasm_reader import from_qasm
from heddle.errors import HeddleError
from heddle.fatbin import container, relocatable
from heddle.fatbin.plans import Plan, Step
from heddle.fatbin.recoveries import Field, Recovery
from heddle.fatbin.shaders import Piece, Relocation, Segment, ShaderImage, ShaderKernel, ShaderVariable
from heddle.hardware import amd, nvidia
from heddle.hardware.examples import example
from heddle.layout import text as layouts
from heddle.llvm.reader import ModuleReader
from heddle.toolkit import command_line
from heddle.toolkit.flags import FLAGS

MOST_SECONDS = 5
"""Of the processor's time, so that a busy machine changes nothing."""

_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_ODD = [
    *"\0\n\r\t\\\"'()[]{}<>,:;=.-+*/%@!#$|&\xe9\xb2\u0663\ufeff",
    *"0 -1 0x 0x80000000 4294967296 18446744073709551616 1e999 nan 00 1_0".split(),
    "9" * 5000,
    *(bracket * 3000 for bracket in "([{-"),
]
_QASM = """OPENQASM 3; include "stdgates.inc"; const int n = 3; qubit[n] q; bit[3] c;
gate mine(t) a, b { rz(t / 2) a; cx a, b; }
h q; mine(pi / 2 ** n) q[0], q[1]; ctrl @ inv @ pow(2) @ t q[0], q[2]; c = measure q;
"""


class Parser(NamedTuple):
    samples: Callable[[], Sequence[str]]
    """Sound input. Bytes are spelled in Latin-1."""
    read: Callable[[str], object]


def _llvm_samples() -> list[str]:
    sources = ("tests/backend/programs/calls.cu", "examples/mandelbrot.cu")
    return [execute([*HEDDLE, "pipeline", REPOSITORY / each, "--stage", "llvm"]).stdout for each in sources]


def _argument_samples() -> list[str]:
    values = "-arch=sm_90a -gencode arch=compute_80,code=[sm_80,compute_80] -O3 -t4 -m64 -std=c++17 -rdc=true a.cu"
    wrapped = '-Xcompiler -Wp,-DA=1,-I,"b,c" -Xptxas -O1,--fmad=false -maxrregcount 32 -x cu -Xcudafe --diag_suppress=1'
    return [values, wrapped, *(f"-{flag.short}{'=1' * bool(flag.value)} a.cu" for flag in FLAGS)]


def whole_fat_binary() -> bytes:
    """With a section of every kind."""
    plan = Plan("plan", 2, (Step(0, (), 5), Step(5, (0, 0), 0, "sum")))
    kernel = ShaderKernel("k", pieces=(Piece(1, 2, b"code"),))
    tables = (Segment(0, 16, b"data"),), (Relocation(0, 0, 0, 8),), (ShaderVariable("v", 0, 0, 4),), (kernel,)
    binary = fatbin.FatBinary(
        (fatbin.KernelInfo("k", (fatbin.Parameter(0, 8), fatbin.Parameter(8, 4)), 64),),
        (fatbin.PtxImage(80, ".target sm_80"),),
        fatbin.CpuImage("neon", b"object"),
        (plan,),
        (Recovery("k", "", "gemm", (16, 16), 2, 2, 8, (Field(0, 0, 8),), (plan,) * 3),),
        (("gemm", b"library"),),
        (ShaderImage("vulkan", *tables),),
        80,
    )
    return fatbin.encode(binary)


def _unit() -> bytes:
    shapes = {"k": frozenset({(16, 16, None)})}
    return relocatable.encode_unit(relocatable.Unit("a.cu", "module", {"ftz": True}, shapes, {80: "define"}))


def sections_as_text(data: bytes) -> str:
    """Without the checksums, which would hide all damage from the readers behind them."""
    return "\n\n\n".join((tag + payload).decode("latin-1") for tag, payload in container.unpack(data))


def packed(text: str) -> bytes:
    sections = text.encode("latin-1", "replace").split(b"\n\n\n")
    return container.pack(container.Section(each[:4], each[4:]) for each in sections)


def _assembly(processor: str | None) -> list[str]:
    return [example(name, processor, (16, 16, 16) if name == "tile" else None).text for name in ("tile", "gemm")]


PARSERS = {
    "llvm": Parser(_llvm_samples, lambda text: ModuleReader(text).read()),
    "arguments": Parser(_argument_samples, lambda text: command_line.parse(text.split(" "), DeviceOptions())),
    "fat-binary": Parser(lambda: [sections_as_text(whole_fat_binary())], lambda text: fatbin.decode(packed(text))),
    "unit": Parser(lambda: [sections_as_text(_unit())], lambda text: list(relocatable.decode_units(packed(text)))),
    "layout": Parser(lambda: ["(8,(2,4)):(8,(1,2))", "Sw<3,3,3> o _0 o (_8,_64):(_64,_1)"], layouts.parse),
    "formula": Parser(lambda: ["l % 16, 4 * (l / 16) + (l << 2 ^ -l)"], lambda text: layouts.formula(text, "l")(7)),
    "sass": Parser(lambda: _assembly(None), nvidia.read_program),
    "amd": Parser(lambda: _assembly("gfx942"), amd.read_program),
    "qasm": Parser(lambda: [_QASM], lambda text: from_qasm(text, "a.qasm")),
    "mlir": Parser(lambda: [modules.to_text(from_qasm(_QASM, "a"))], lambda text: modules.from_text(text, "a.mlir")),
    "yaml": Parser(
        lambda: [Path(REPOSITORY, "examples/fsl/regime.yaml").read_text()], lambda text: from_yaml(text, "a.yaml")
    ),
}


@cache
def _tokens(name: str) -> list[list[str]]:
    return [_TOKEN.findall(sample) for sample in PARSERS[name].samples()]


def damaged(name: str, seed: int) -> str:
    rng = random.Random(seed)
    tokens = list(rng.choice(_tokens(name)))
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens) + 1)
        source = rng.choice([_ODD, rng.choice(_tokens(name))])
        tokens[at : at + rng.choice([0, 1, 1, 1, 2, 20])] = rng.choices(source, k=rng.choice([0, 1, 1, 1, 2]))
    return "".join(tokens)


class _Hung(BaseException):
    pass


@contextmanager
def _time_limit() -> Iterator[None]:
    def give_up(*_: object) -> None:
        raise _Hung

    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def outcomes(name: str, first: int = 0) -> Iterator[str]:
    """For each seed: `read`, `refused`, or what went wrong and where."""
    for seed in count(first):
        text = damaged(name, seed)
        try:
            with _time_limit():
                PARSERS[name].read(text)
        except HeddleError:
            yield "refused"
        except (Exception, _Hung) as error:
            frames = traceback.extract_tb(error.__traceback__)
            place = next(frame for frame in reversed(frames) if "/heddle/" in frame.filename)
            yield f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
        else:
            yield "read"
