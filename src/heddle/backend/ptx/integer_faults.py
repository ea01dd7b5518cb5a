"""Respells the few integer instructions that NVIDIA's assembler (13.0) gets wrong, outside inline PTX.

- It negates 16 bits, or takes their magnitude, in 32 and does not wrap: the negative of -32768 is then 32768.
- It takes a magnitude to be at least zero, which that of the least integer is not.
- It makes a rotation of `(x << k) + (x >> 64 - k)`, even if the right shift is signed or the sum is a difference.
"""

from __future__ import annotations

import re

from heddle.backend.ptx.text import around_inline_ptx, in_each_function

_SHORT_NEGATION = re.compile(r"^\t(?:neg\.s16\s+(%\w+),|sub\.s16\s+(%\w+), 0,) (%\w+);", re.MULTILINE)
_MAGNITUDE = re.compile(r"^\tabs\.s(\d+)\s+(%\w+), (%\w+);", re.MULTILINE)
# LLVM writes `<= 0` as `< 1`, and `>= 0` as `> -1`.
_SIGN_TEST = re.compile(r"\tsetp\.[lg][te]\.s\d+\s+%\w+, (%\w+), (?:0|1|-\d+);")
_UNSIGNED_CONVERSION = re.compile(r"\tcvt\.(?:r\w\.f\d+|u64)\.u\d+\s+%\w+, (%\w+);")
_SHIFT = re.compile(r"\t(shl\.b|shr\.[su])64\s+(%\w+), (%\w+), (\d+);")
_SUM = re.compile(r"^\t(add|sub)\.s64\s+(%\w+), (%\w+), (%\w+);", re.MULTILINE)


def avoid_integer_faults(ptx: str) -> str:
    return around_inline_ptx(ptx, lambda own: in_each_function(own, _respelled))


def _respelled(function: str) -> str:
    return _spell_out_sums(_spell_out_magnitudes(_SHORT_NEGATION.sub(r"\tmul.lo.s16 \1\2, \3, -1;", function)))


def _spell_out_magnitudes(function: str) -> str:
    sign_matters = {*_SIGN_TEST.findall(function), *_UNSIGNED_CONVERSION.findall(function)}

    def spelled(magnitude: re.Match[str]) -> str:
        bits, result, value = magnitude.groups()
        if bits != "16" and result not in sign_matters:
            return magnitude[0]
        negation = f"mul.lo.s{bits} __negative, {value}, -1;"
        return f"\t{{ .reg .b{bits} __negative; {negation} max.s{bits} {result}, {value}, __negative; }}"

    return _MAGNITUDE.sub(spelled, function)


def _spell_out_sums(function: str) -> str:
    shifts = {result: (kind, value, int(amount)) for kind, result, value, amount in _SHIFT.findall(function)}

    def spelled(sum: re.Match[str]) -> str:
        op, result, left, right = sum.groups()
        if left not in shifts or right not in shifts:
            return sum[0]
        (up, value, amount), (down, other, rest) = sorted([shifts[left], shifts[right]])
        looks_like_rotation = up == "shl.b" != down and value == other and amount + rest == 64
        if not looks_like_rotation or (op, down) == ("add", "shr.u"):
            return sum[0]
        return f"\tmad.lo.s64 {result}, {right}, {1 if op == 'add' else -1}, {left};"

    return _SUM.sub(spelled, function) if shifts else function
