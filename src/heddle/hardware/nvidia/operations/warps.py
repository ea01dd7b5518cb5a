"""What the lanes of a warp do together."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from heddle.hardware.arithmetic import stacked_product
from heddle.hardware.fragments import Packing, packings
from heddle.hardware.launch import side_by_side
from heddle.hardware.nvidia.operations.table import LANES, Modifiers, row
from heddle.layout.fragments import MMA, Mma, matrix_rows

_HMMA_FORMS = r"\.168(8|16)\.(F16|F32(\.BF16)?)|\.168[48]\.F32\.TF32"
MATRIX_ROWS = {(n, is_turned): Packing(matrix_rows(n, is_turned)) for n in (1, 2, 4) for is_turned in (False, True)}


@row("SHFL", "shuffle", "p?r=rvv", r"\.(IDX|UP|DOWN|BFLY)")
def _shuffle(given: Modifiers, a: Any, b: Any, control: Any) -> Any:
    segment = control >> 8 & 31
    first, b = LANES & segment, b & 31
    bound = first | control & 31 & ~segment
    lane = {"IDX": first | b & ~segment, "UP": LANES - b, "DOWN": LANES + b, "BFLY": LANES ^ b}[given[0]]
    is_inside = lane >= bound if given[0] == "UP" else lane <= bound
    values, lanes = np.broadcast_arrays(a, np.where(is_inside, lane, LANES))
    return np.take_along_axis(values, lanes, -1), is_inside


@row("VOTE VOTEU", "integer", "r?p=p", r"\.(ANY|ALL)")
def _vote(given: Modifiers, truth: Any, active: Any) -> Any:
    ballot = ((truth & active) << LANES).sum(axis=-1, keepdims=True)
    return ballot, ballot != 0 if "ANY" in given else (truth | ~active).all(axis=-1, keepdims=True)


def _by_warp(*operands: Any) -> list[Any]:
    """Each as [warp][lane][register]."""
    listed = [each if isinstance(each, list) else [each] for each in operands]
    warps = max((len(word) for words in listed for word in words if word.ndim == 2), default=1)
    return [side_by_side(words, (warps, 32)) for words in listed]


@row("MOVM", "shuffle", "r=r", r"\.16\.MT88")
def _transpose(_: Modifiers, pairs: Any) -> Any:
    [words] = _by_warp(pairs)  # In the order of the lanes, they are the matrix's rows.
    return (MATRIX_ROWS[1, True].registers(words.view(np.uint16))[..., 0],)


def mma_form(given: Modifiers) -> Mma:
    factors, sums = given[2].lower() if given[2:] else "f16", given[1].lower()
    return MMA[f"m16n8k{given[0][3:]}.row.col.{sums}.{factors}.{factors}.{sums}"]


def _fragment_widths(given: Modifiers) -> dict[int, int]:
    mma = mma_form(given)
    return dict(enumerate(each.registers for each in (mma.d, mma.a, mma.b, mma.c)))


@cache
def _packings(given: Modifiers) -> list[Packing]:
    return packings(mma_form(given))


@row("HMMA", "tensor", "r=rrr", _HMMA_FORMS, widths=_fragment_widths)
def _matrix_product(given: Modifiers, *sources: Any) -> Any:
    return matrix_products(given, [sources])[0]


def matrix_products(given: Modifiers, each_sources: Sequence[Sequence[Any]]) -> list[Any]:
    """Several HMMAs at once, which costs a few warps little more than one."""
    *inputs, output = _packings(given)
    operands = _by_warp(*(operand for sources in each_sources for operand in sources))
    product = stacked_product(*(packing.matrices(np.concatenate(operands[n::3])) for n, packing in enumerate(inputs)))
    registers = output.registers(product).reshape(len(each_sources), len(operands[0]), 32, -1)
    return [(list(words),) for words in registers.transpose(0, 3, 1, 2)]
