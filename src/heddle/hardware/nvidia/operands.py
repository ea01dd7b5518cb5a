"""The operands of SASS, as nvdisasm prints them."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from heddle.hardware.floats import as_words
from heddle.hardware.launch import ONES
from heddle.hardware.source import SimulationError, unknown

FILES = {"R": 255, "UR": 63, "P": 7, "UP": 7, "B": 16}
SPECIAL_REGISTERS = (
    *(f"SR_{name}.{axis}" for name in ("TID", "CTAID") for axis in "XYZ"),
    *"SR_LANEID SR_LTMASK SR_LEMASK SR_EQMASK SR_CLOCKLO SR_VIRTUALSMID SR_CgaCtaId SRZ".split(),
)
_REGISTER = re.compile(r"(U?R|U?P|B)(\d{1,9})|U?RZ|U?PT")
_INTEGER = re.compile(r"-?(0x[0-9a-fA-F]{1,16}|0|[1-9]\d{0,18})")
_FLOAT = re.compile(r"[-+]?(\d+(\.\d*)?(e[-+]?\d+)?|INF|QNAN)")


class Operand(NamedTuple):
    kind: str
    """r: register, p: predicate, b: convergence barrier, s: special, i: immediate, c: constant, m: memory, l: label."""
    names: tuple[str, ...] = ()
    """Its registers, low word first. An address's are added up, unless it `is_wide`."""
    number: int = 0
    words: int = 1
    """That it moves."""
    sign: str = ""
    is_absolute: bool = False
    is_wide: bool = False
    scale: int = 1
    """Of an address's first register."""
    text: str = ""

    def widened(self, words: int) -> Operand:
        names = registers(self.names[0], words) if self.kind == "r" else self.names
        return self._replace(names=names, words=words)


def registers(first: str, count: int) -> tuple[str, ...]:
    if not (match := _REGISTER.fullmatch(first)):
        raise SimulationError(f"'{first}' is not a register")
    if not match[1]:
        return (first,) * count
    file, number = match[1], int(match[2])
    if number + count > FILES[file]:
        raise SimulationError(f"{file}{number + count - 1} is out of range: the last is {file}{FILES[file] - 1}")
    if number % count:
        raise SimulationError(f"{first} starts {count} registers, so it must be a multiple of {count}")
    return tuple(f"{file}{number + n}" for n in range(count))


def read_operand(text: str, is_float: bool) -> Operand:
    if is_float and _FLOAT.fullmatch(text):
        with np.errstate(over="ignore"):
            return Operand("i", number=int(as_words(float(text.replace("QNAN", "NAN")))), text=text)
    if _INTEGER.fullmatch(text):
        if not -(1 << 31) <= int(text, 0) <= ONES:
            raise SimulationError(f"{text} does not fit in 32 bits")
        return Operand("i", number=int(text, 0) & ONES, text=text)
    match = re.fullmatch(r"([-~!]?)(\|?)(.+?)\2", text.replace(".reuse", "").replace(".H0_H0", ""))
    if not match:
        raise SimulationError("an operand is missing")
    operand = _unsigned(match[3])._replace(sign=match[1], is_absolute=bool(match[2]), text=text)
    allowed = {"p": ("!",), "r": ("-", "|") if is_float else ("-", "~"), "c": ("-", "|") if is_float else ("-", "~")}
    if any(mark and mark not in allowed.get(operand.kind, ()) for mark in match.group(1, 2)):
        raise SimulationError(f"'{text}' cannot have that sign here")
    return operand


def _unsigned(text: str) -> Operand:
    if _REGISTER.fullmatch(text):
        return Operand(text.lstrip("U")[0].lower(), registers(text, 1))
    if text.startswith(("SR_", "SRZ")):
        if text not in SPECIAL_REGISTERS:
            raise unknown("special register", text, SPECIAL_REGISTERS)
        return Operand("s", (text,))
    if match := re.fullmatch(r"(c\[0(?:x0)?\]|desc\[UR\d+\])?\[([^][]+)\]", text):
        return _address("c" if text.startswith("c") else "m", match[2].replace(" ", ""))
    if text.startswith("c["):
        raise SimulationError("of the constant banks only 0 is simulated, so a kernel can have no global variables")
    if match := re.fullmatch(r"`\((.+)\)|([.\w$]+)", text):
        return Operand("l", (match[1] or match[2],))
    raise SimulationError(f"cannot read the operand '{text}'")


def _address(kind: str, text: str) -> Operand:
    address = Operand(kind)
    for term in re.sub(r"(?<=\w)-", "+-", text).split("+"):
        if _INTEGER.fullmatch(term) and abs(int(term, 0)) < 1 << 24:
            address = address._replace(number=address.number + int(term, 0))
        elif (match := re.fullmatch(r"(U?R\w+)\.(64|X(4|8|16))", term)) and not address.names:
            address = address._replace(names=registers(match[1], 1 if match[3] else 2))
            address = address._replace(is_wide=not match[3], scale=int(match[3] or 1))
        elif re.fullmatch(r"U?R\w+", term) and not address.is_wide:
            address = address._replace(names=address.names + registers(term, 1))
        else:
            raise SimulationError(f"cannot read the address '[{text}]'")
    return address
