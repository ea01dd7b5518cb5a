"""A shader image as text, for `heddle pipeline`. Pieces that only some devices get stand between `#if` lines."""

from __future__ import annotations

import struct
from collections.abc import Iterator

from heddle.backend.shader.abi import Feature
from heddle.backend.shader.spirv.numbers import MAGIC, OPCODES
from heddle.fatbin.shaders import ShaderImage
from heddle.names import demangle

_NAMES = {number: name for name, number in OPCODES.items()}
_HEADER_WORDS = 5


def listing(image: ShaderImage) -> str:
    lines = []
    for kernel in image.kernels:
        lines.append(
            f"// {demangle(kernel.name)}" + (f" has no code, since {kernel.refusal}" if kernel.refusal else "")
        )
        for needs, lacks, code in kernel.pieces:
            text = code.decode().rstrip("\n") if image.target == "metal" else "\n".join(_instructions(code))
            tests = [*(f"{each.name}" for each in Feature(needs)), *(f"!{each.name}" for each in Feature(lacks))]
            lines += [f"#if {' && '.join(tests)}", text, "#endif"] if tests else [text]
    return "\n".join(lines)


def _instructions(code: bytes) -> Iterator[str]:
    words = struct.unpack(f"<{len(code) // 4}I", code)
    at = _HEADER_WORDS if words[0] == MAGIC else 0
    while at < len(words):
        count, opcode = divmod(words[at], 1 << 16)
        yield " ".join([f"Op{_NAMES[opcode]}", *map(str, words[at + 1 : at + count])])
        at += count
