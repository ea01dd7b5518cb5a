"""Cuts a register down by itself before a store or a conversion that reads only its low bits.

LLVM leaves registers untyped, and lets those instructions ignore the high bits, as PTX allows. But if a floating-point
instruction wrote the register, NVIDIA's assembler converts its value instead: the low byte of 6.1 is then 6.
"""

from __future__ import annotations

import re

from heddle.backend.ptx.text import in_each_function

_BITS = {"rs": 16, "r": 32, "rd": 64}
_REGISTER = re.compile(r"%(rs|rd|r)\d+\b")
_START = r"(?<![\w.$%])"
_WRITE = re.compile(rf"{_START}([a-z][\w:]*(?:\.[\w:]+)+)\s+(\{{[^}}]*\}}|%\w+)")
# A copy passes a float on. Of a conversion's two types, the first is its result's.
_MAY_WRITE_FLOAT = re.compile(r"(mov|selp|shfl)\.|(?!cvt(\.[a-z]+)*\.[su]\d).*\.(b|t)?f\d\d")
_PARTIAL_READ = re.compile(
    rf"(?:@!?[%\w$]+\s+)?{_START}(?:st(?:\.[\w:]+)*\.[bsu]|cvt(?:\.\w+)+\.[su])(?P<bits>8|16|32)"
    r"\s+(?:\[[^\]]*\]|[%\w$]+)\s*,\s*(?P<sources>\{[^}]*\}|%\w+)[^;]*;"
)


def narrow_before_use(ptx: str) -> str:
    return in_each_function(ptx, _narrow_in_function)


def _narrow_in_function(text: str) -> str:
    writes = (written for opcode, written in _WRITE.findall(text) if _MAY_WRITE_FLOAT.match(opcode))
    may_be_floats = {register[0] for written in writes for register in _REGISTER.finditer(written)}

    def narrow(read: re.Match[str]) -> str:
        bits, cuts = int(read["bits"]), list[str]()
        if may_be_floats.isdisjoint(register[0] for register in _REGISTER.finditer(read["sources"])):
            return read[0]

        def cut(register: re.Match[str]) -> str:
            """Every wider one, since the elements of a vector must be alike."""
            if (width := _BITS[register[1]]) <= bits:
                return register[0]
            low = f"__low{len(cuts)}"
            cuts.append(f".reg .b{bits} {low}; cvt.u{bits}.u{width} {low}, {register[0]};")
            return low

        sources, (start, end) = _REGISTER.sub(cut, read["sources"]), read.span("sources")
        if not cuts:
            return read[0]
        return f"{{ {' '.join(cuts)} {text[read.start() : start]}{sources}{text[end : read.end()]} }}"

    return _PARTIAL_READ.sub(narrow, text)
