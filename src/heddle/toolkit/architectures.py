"""What `-arch`, `-code` and `-gencode` name."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from heddle.compiler.options import SPECIFIC_ARCHITECTURES, DeviceOptions
from heddle.errors import HeddleError

SUPPORTED = (50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90)
_OLDER = (10, 11, 12, 13, 20, 21, 30, 32, 35, 37)
_NEWEST = 129

_NAME = re.compile(r"(?:sm|compute|lto)_(\d{2,3})([af]?)")


class Architecture(NamedTuple):
    number: int
    specific: bool = False


def parse_architecture(name: str) -> list[Architecture]:
    """Those older or newer than Heddle supports count as the nearest that it does."""
    if name in ("all", "all-major"):
        return [Architecture(SUPPORTED[0]), Architecture(SUPPORTED[-1])]
    if name == "native":
        from heddle.toolkit.cards import installed_cards

        return [
            Architecture(max(n for n in SUPPORTED if n <= max(card.architecture, 50))) for card in installed_cards()
        ]
    number = int(match[1]) if (match := _NAME.fullmatch(name)) else 0
    if match and match[2] == "a" and number in SPECIFIC_ARCHITECTURES:
        return [Architecture(number, specific=True)]
    if number in SUPPORTED or number in _OLDER or 100 <= number <= _NEWEST:
        return [Architecture(min(max(number, SUPPORTED[0]), SUPPORTED[-1]))]
    raise HeddleError(f"unknown GPU architecture '{name}'; expected a name such as sm_80 or compute_80")


def settle(listed: Sequence[Architecture]) -> list[Architecture]:
    """Blackwell's own code runs nowhere else, so it is built only if nothing else is asked for."""
    if len(set(listed)) == 1:
        return list(listed)
    return [Architecture(SUPPORTED[-1]) if each.number > SUPPORTED[-1] else each for each in listed]


def native_architecture() -> int:
    return max((each.number for each in parse_architecture("native")), default=DeviceOptions().architecture)


def parse_generate_code(specification: str) -> list[Architecture]:
    """Only `arch=` decides what the source sees; the driver makes machine code for whichever card it has."""
    match = re.fullmatch(r"arch=([^,]+),code=(.+)", re.sub(r"[\"'\\\[\] ]", "", specification))
    if match is None:
        raise HeddleError(f"expected arch=compute_NN,code=sm_NN, not '{specification}'")
    codes = [each for code in match[2].split(",") for each in parse_architecture(code.removeprefix("code="))]
    return [
        each._replace(specific=True) if (each.number, True) in codes else each for each in parse_architecture(match[1])
    ]
