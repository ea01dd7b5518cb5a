"""Finds an instruction's fragments by the name that its maker gives it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from heddle.layout.fragments import MFMA, MMA, WGMMA, Fragment, Mma, matrix_rows
from heddle.layout.layout import LayoutError

_PRODUCTS: dict[str, Mma] = {f"mma.{form}": mma for form, mma in MMA.items()} | MFMA["gfx90a"] | MFMA["gfx942"]
MATRIX_MOVES = {
    f"{verb}.x{count}{'.trans' * transposed}": (count, transposed)
    for verb in ("ldmatrix", "stmatrix")
    for count in (1, 2, 4)
    for transposed in (False, True)
}
_NOISE = {"sync", "aligned", "mma_async", "m8n8", "shared", "shared::cta", "b16", "satfinite"}


def names() -> list[str]:
    return [*_PRODUCTS, *(f"wgmma.{form}" for form in WGMMA), *MATRIX_MOVES]


def canonical(name: str) -> str:
    """Without the qualifiers that change no map."""
    return ".".join(part for part in name.strip().lower().split(".") if part not in _NOISE)


def operands(instruction: str) -> dict[str, Fragment]:
    """Those that may be in registers, by their letters. What `ldmatrix` and `stmatrix` move is "D"."""
    name = canonical(instruction)
    if mma := _PRODUCTS.get(name):
        return {"A": mma.a, "B": mma.b, "C": mma.c, "D": mma.d}
    if name.startswith("wgmma.") and (wgmma := WGMMA.get(name.removeprefix("wgmma."))):
        return {"A": wgmma.a, "C": wgmma.d, "D": wgmma.d}
    if name in MATRIX_MOVES:
        return {"D": matrix_rows(*MATRIX_MOVES[name])}
    raise unknown(instruction, names())


def operand(instruction: str, letter: str) -> Fragment:
    held = operands(instruction)
    if letter.upper() not in held:
        raise LayoutError(f"{instruction} has no operand {letter!r} in registers; it has {', '.join(held)}")
    return held[letter.upper()]


def unknown(instruction: str, known: Iterable[str]) -> LayoutError:
    wanted = canonical(instruction)[:80]

    def distance(name: str) -> tuple[int, float]:
        shared = set(re.split("[._]", name)) & set(re.split("[._]", wanted))
        return -len(shared), -SequenceMatcher(None, wanted, name).ratio()

    nearest = sorted(known, key=distance)[:4]
    return LayoutError(f"there is no instruction {instruction!r} here; the nearest are {', '.join(nearest)}")
