"""The whole of recovery for one kernel: run the cases, guess the guards, prove them."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import reduce
from math import prod
from typing import NamedTuple

from heddle.ir.nodes import Function
from heddle.ir.ops import WARP_SIZE
from heddle.launches import BlockShape
from heddle.recovery.cases import Case, Lengths, run_cases
from heddle.recovery.claim import Claim, Needs
from heddle.recovery.graph import Graph
from heddle.recovery.guards import for_whole_grid, guards_of
from heddle.recovery.ledger import Bound
from heddle.recovery.obligations import Obligation, Refusal, unsupported
from heddle.recovery.polynomials import Atom
from heddle.recovery.symbols import PERIODS
from heddle.recovery.tiling import Tiling, tiling_of
from heddle.recovery.walker import Budget

WORK_LIMIT = 2_000_000
_MOST_SHAPES = 3
_USUAL_THREADS = (1024, 512, 384, 256, 128, 64, 32)


class Gemm(NamedTuple):
    """What a kernel computes when it is launched with blocks of one shape, and passes these guards."""

    block: tuple[int, int]
    claim: Claim
    tiling: Tiling
    needs: Needs
    sizes: tuple[Atom, ...]
    """Parameters that must lie between 0 and their `high`."""
    lengths: Lengths | None
    guards: tuple[Bound, ...]
    grid_tests: tuple[Bound, ...] | None
    """If these hold, so do the guards in every block, and the blocks' tiles make up the output."""
    theorems: tuple[str, ...]


def recover(kernel: Function, launched: Collection[BlockShape]) -> list[Gemm]:
    """One for each shape of block that it is proved for. Raises a `Refusal` if there is none."""
    graph, budget = Graph(kernel), Budget(WORK_LIMIT)
    stated = sorted((x, y) for x, y in launched if x and y)[:_MOST_SHAPES]
    gemms: list[Gemm] = []
    refusals: list[tuple[int, int, Refusal]] = []
    is_open = not launched or any(None in shape for shape in launched)
    for shape in dict.fromkeys([*stated, *(_guessed_shapes(kernel) if is_open else ())]):
        if gemms and shape not in stated:
            break
        spent = budget.left
        try:
            gemms.append(_recovered(graph, shape, budget))
        except Refusal as refusal:
            refusal.location = refusal.location or kernel.location
            progress = WORK_LIMIT if shape in stated else (spent - budget.left) * 64 // (prod(shape) + 256) // 100
            refusals.append((progress, -len(refusals), refusal))
    if not gemms:
        raise max(refusals)[2]  # the one that got furthest
    return gemms


def _guessed_shapes(kernel: Function) -> Iterator[tuple[int, int]]:
    """The largest first, since too many threads soon collide, while too few may just make a smaller tile."""
    limit = kernel.attrs.get("max_threads") or _USUAL_THREADS[0]
    names = {instr.attrs["name"] for instr in kernel.instructions() if instr.op == "special"}
    for threads in dict.fromkeys([limit, *(count for count in _USUAL_THREADS if count < limit)]):
        if "tid.y" in names and "ntid.x" not in names and threads > WARP_SIZE:
            yield WARP_SIZE, threads // WARP_SIZE
        yield threads, 1


def _recovered(graph: Graph, shape: tuple[int, int], budget: Budget) -> Gemm:
    if prod(shape) % WARP_SIZE or prod(shape) > _USUAL_THREADS[0]:
        raise unsupported(f"a block of {prod(shape)} threads is not made of whole warps")
    claim, lengths, cases = run_cases(graph, shape, budget)
    tiling, guards = tiling_of(claim), guards_of(cases)
    try:
        from heddle.recovery.solver import Prover
    except ImportError:
        raise Refusal(Obligation.GUARDS, "the package z3-solver is not installed") from None

    prover, proved = Prover(), []
    for case in cases:
        try:
            prover.prove_case(case, guards, _title(case))
        except Refusal:
            if case.is_general:
                raise
            break  # The small cases come last, and get smaller.
        proved.append(case)
    if lengths:
        lengths = lengths._replace(least=min(case.sizes[lengths.parameter].constant for case in proved) // lengths.unit)
        prover.prove_lengths(claim, lengths, proved)
    tests = for_whole_grid(guards) if tiling.axes else None
    is_regular = tests is not None and prover.proves_whole_grid(claim, tiling, guards, tests)
    sizes = {each for case in proved for each in (*case.ledger.sized, *case.sizes)}
    return Gemm(
        shape,
        claim,
        tiling,
        reduce(Needs.joined, (case.needs for case in proved)),
        tuple(sorted(sizes, key=lambda each: each.key)),
        lengths,
        tuple(guards),
        tuple(tests or ()) if is_regular else None,
        tuple(prover.theorems),
    )


def _title(case: Case) -> str:
    for size in case.sizes.values():
        step = size.terms.get((PERIODS,))
        return f"length {size.constant}" + (f" + {step} * periods" if step else "")
    return "constant length"
