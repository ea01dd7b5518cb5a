"""From one block's tile to whole matrices: where they start, and which rows, columns and batch each block takes."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from heddle.recovery.claim import Claim, View
from heddle.recovery.obligations import Obligation, Refusal
from heddle.recovery.polynomials import ZERO, Monomial, Poly, of
from heddle.recovery.symbols import BLOCK, GRID, OF_BLOCK, ROUND


class Matrix(NamedTuple):
    """Nothing in it depends on the block. All is in bytes."""

    address: Poly
    row_step: Poly
    column_step: Poly
    batch_step: Poly
    size: int


class Tiling(NamedTuple):
    matrices: tuple[Matrix, ...]
    origin: tuple[Poly, Poly, Poly]
    """A block's first row, its first column, and its batch."""
    axes: tuple[int | None, ...] | None
    """If each of those just counts along an axis of the grid, or is 0: which."""


def tiling_of(claim: Claim) -> Tiling:
    a, b, out, *_ = claim.views
    batches = [of(each) for each in dict.fromkeys(out.address.atoms()) if each.kinds & OF_BLOCK]
    if claim.continues is not None:
        batches += [of(block) + of(ROUND) * of(size) for block, size in zip(BLOCK, GRID, strict=True)]
    for batch in (ZERO, *sorted(batches, key=repr, reverse=True)):
        steps = [_batch_step(view, batch) for view in claim.views]
        row, column = (
            _exact_quotient((view.address - step * batch).part(_is_of_block), line_step)
            for view, step, line_step in ((a, steps[0], a.row_step), (b, steps[1], b.column_step))
        )
        origins = [(row, ZERO), (ZERO, column), *[(row, column)] * (len(claim.views) - 2)]
        matrices = tuple(
            Matrix(
                view.address - top * view.row_step - left * view.column_step - batch * step, *view[1:3], step, view.size
            )
            for view, step, (top, left) in zip(claim.views, steps, origins, strict=True)
        )
        if not any(part.kinds & OF_BLOCK for matrix in matrices for part in matrix[:4]):
            return Tiling(matrices, (row, column, batch), _axes(claim, (row, column, batch)))
    raise Refusal(
        Obligation.ORIGINS,
        "a block's parts of A and B do not follow from its tile's row, column and batch",
    )


def _is_of_block(monomial: Monomial) -> bool:
    return any(each.kinds & OF_BLOCK for each in monomial)


def _batch_step(view: View, batch: Poly) -> Poly:
    return _exact_quotient(view.address, batch).part(lambda monomial: not _is_of_block(monomial))


def _exact_quotient(dividend: Poly, divisor: Poly) -> Poly:
    """A guess, from the divisor's leading term."""
    if not divisor.terms:
        return ZERO
    leading, unit = divisor.sorted_terms()[0]
    terms = {}
    for monomial, factor in dividend.terms.items():
        if Counter(leading) <= Counter(monomial) and not factor % unit:
            terms[tuple((Counter(monomial) - Counter(leading)).elements())] = factor // unit
    return Poly(terms)


def _axes(claim: Claim, origin: tuple[Poly, ...]) -> tuple[int | None, ...] | None:
    axes = []
    for start, size in zip(origin, (claim.rows, claim.columns, 1), strict=True):
        choices = {of(BLOCK[axis]) * size: axis for axis in range(3)}
        if start not in (ZERO, *choices):
            return None
        axes.append(choices.get(start))
    used = [axis for axis in axes if axis is not None]
    return tuple(axes) if len(used) == len(set(used)) and claim.continues is None else None
