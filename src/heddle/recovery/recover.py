"""The whole of recovery for one kernel: run the cases, guess the guards, prove them."""

from __future__ import annotations

import gc
from collections.abc import Collection, Iterator, Sequence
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
from heddle.recovery.ledger import Bound, Resample, Trial
from heddle.recovery.obligations import Obligation, Refusal, unsupported
from heddle.recovery.polynomials import Atom, of
from heddle.recovery.symbols import OF_BLOCK, OF_LAUNCH, PERIODS
from heddle.recovery.tiling import Tiling, tiling_of
from heddle.recovery.walker import Budget

WORK_LIMIT = 400_000
"""About ten seconds. A large kernel of five stages takes a third of it."""
MOST_VERSIONS, _MOST_TRIALS = 4, 24
_MOST_PARAMETERS = 100  # most_fields in the runtime
_USUAL_THREADS = (1024, 512, 384, 256, 128, 64, 32)
_USUAL_SHAPES = ((256, 1), (128, 1), (32, 1)), ((128, 4), (32, 4), (32, 8))


class Gemm(NamedTuple):
    """What a kernel computes when a launch has the blocks of `trial`, and passes these guards."""

    trial: Trial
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

    @property
    def parameters(self) -> list[Atom]:
        """All that the guards and the GEMM's arguments need of a launch."""
        used = [*self.claim.numbers(), *(guard.value for guard in self.guards), *map(of, self.sizes)]
        found = {each for value in used for each in value.atoms() if each.kind in OF_LAUNCH}
        return sorted(found, key=lambda each: (each.key, each.kind))


def recover(kernel: Function, launched: Collection[BlockShape], flushes: bool) -> list[Gemm]:
    """Versions for different shapes of block, and settings of switches. Raises a `Refusal` if there is none."""
    graph, budget = Graph(kernel, flushes), Budget(WORK_LIMIT)
    stated = _stated_shapes(kernel, launched)
    is_open = not launched or any(None in shape for shape in launched)
    guesses = [Trial(shape) for shape in dict.fromkeys(_guessed_shapes(kernel) if is_open else ())]
    trials, adapts = [Trial(shape) for shape in stated], _reads_its_shape(kernel)
    gemms: list[Gemm] = []
    refusals: list[tuple[bool, int, int, Refusal]] = []
    """The one that got furthest is the one to report."""
    tried: set[Trial] = set()
    while (waiting := trials or (guesses if adapts or not gemms else [])) and len(gemms) < MOST_VERSIONS:
        trial = waiting.pop(0)
        if trial in tried or len(tried) == _MOST_TRIALS or any(_covers(gemm, trial) for gemm in gemms):
            continue
        tried.add(trial)
        before = budget.left
        try:
            gemm, switches = _recovered(graph, trial, budget)
        except Resample as resample:
            trials.insert(0, trial.with_switches([resample.args]))
            continue
        except Refusal as refusal:
            progress = (before - budget.left) // (prod(trial.block) + 256)
            if trial.block not in stated or trial.block[2] > 1:
                refusal = Refusal(refusal.obligation, f"{refusal.reason}, in blocks of {trial.block}", refusal.location)
            refusals.append((trial.block in stated, progress, -len(refusals), refusal.with_traceback(None)))
            continue
        finally:
            gc.collect(1)  # A run is a few objects with large arrays, so Python would not think it worth looking.
        gemms.append(gemm)
        # After the version with every option, that with none is the likeliest to be launched.
        settings = [[switch for switch in switches if not switch[1]]] + [[switch] for switch in switches]
        trials += [trial.with_switches(setting) for setting in settings]
    if not gemms:
        raise max(refusals)[-1] if refusals else unsupported("a shift's amount is not simply a parameter")
    return gemms


def _covers(gemm: Gemm, trial: Trial) -> bool:
    """A switch that is thrown twice may be back where it was."""
    switched = {each for each, _ in trial.switches | gemm.trial.switches}
    tests = (guard.value for guard in gemm.guards if not switched.isdisjoint(guard.value.atoms()))
    return gemm.trial.block == trial.block and all(test.at(trial.sample) >= 0 for test in tests)


def _specials(kernel: Function) -> set[str]:
    return {instr.attrs["name"] for instr in kernel.instructions() if instr.op == "special"}


def _reads_its_shape(kernel: Function) -> bool:
    return not _specials(kernel).isdisjoint(("ntid.x", "ntid.y"))


def _stated_shapes(kernel: Function, launched: Collection[BlockShape]) -> list[tuple[int, int, int]]:
    """The host's launches do not say how deep a block is."""
    depths = (8, 4, 2, 1) if "tid.z" in _specials(kernel) else (1,)
    areas = sorted((x, y) for x, y in launched if x and y)
    return [(x, y, z) for z in depths for x, y in areas if z == 1 or x * y * z <= _most_threads(kernel)]


def _most_threads(kernel: Function) -> int:
    return int(kernel.attrs.get("max_threads") or _USUAL_THREADS[0])


def _guessed_shapes(kernel: Function) -> Iterator[tuple[int, int, int]]:
    """The largest first, since too many threads soon collide, while too few may just make a smaller tile."""
    limit, names = _most_threads(kernel), _specials(kernel)
    if _reads_its_shape(kernel):  # It may suit any shape, so the usual ones come first.
        yield from ((x, y, 1) for x, y in _USUAL_SHAPES["tid.y" in names] if x * y <= limit)
    for threads in dict.fromkeys([limit, *(count for count in _USUAL_THREADS if count < limit)]):
        if "tid.y" in names and "ntid.x" not in names and threads > WARP_SIZE:
            yield WARP_SIZE, threads // WARP_SIZE, 1
        yield threads, 1, 1


def _switches(claim: Claim, cases: Sequence[Case]) -> list[tuple[Atom, int]]:
    """A parameter that is a size or a stride is no switch."""
    geometry = [claim.depth, *claim.leaves, *(step for view in claim.views for step in view[1:3])]
    geometry += (bound.value for bound in cases[0].ledger.bounds.values() if bound.value.kinds & OF_BLOCK)
    sizes = {each for value in geometry for each in value.atoms()}
    return [(each, value) for each, value in cases[0].ledger.switches if each not in sizes]


def _recovered(graph: Graph, trial: Trial, budget: Budget) -> tuple[Gemm, list[tuple[Atom, int]]]:
    if prod(trial.block) % WARP_SIZE or prod(trial.block) > _USUAL_THREADS[0]:
        raise unsupported(f"a block of {prod(trial.block)} threads is not made of whole warps")
    claim, lengths, cases = run_cases(graph, trial, budget)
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
    sizes = {each for case in proved for each in (*case.ledger.sized, *case.sizes)} - {PERIODS}
    gemm = Gemm(
        trial,
        claim,
        tiling,
        reduce(Needs.joined, (case.needs for case in proved)),
        tuple(sorted(sizes, key=lambda each: each.key)),
        lengths,
        tuple(guards),
        tuple(tests or ()) if is_regular else None,
        tuple(prover.theorems),
    )
    if len(gemm.parameters) > _MOST_PARAMETERS:
        raise unsupported(f"it uses over {_MOST_PARAMETERS} numbers among its parameters")
    return gemm, _switches(claim, cases)


def _title(case: Case) -> str:
    for size in () if PERIODS in case.sizes else case.sizes.values():
        step = size.terms.get((PERIODS,))
        return f"length {size.constant}" + (f" + {step} * periods" if step else "")
    return "constant length"
