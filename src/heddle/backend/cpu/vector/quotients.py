"""Copies the code that follows `row = i / width, column = i % width`, for the gangs that lie within one row.

Such a gang has one quotient and consecutive remainders. So in the copy they are scalars, and what is read through them
is contiguous or the same in every lane. A test of the gang's two ends chooses between the copy and the original.
"""

from __future__ import annotations

from heddle.backend.cpu.report import SlowAccess
from heddle.backend.cpu.target import CpuTarget
from heddle.backend.cpu.vector.divisions import DIVISIONS
from heddle.backend.cpu.vector.gang import Gang
from heddle.backend.cpu.vector.serial_loops import LoopCosts
from heddle.ir.builder import Builder
from heddle.ir.cfg import clone_beside, split_block
from heddle.ir.nodes import TRUE, Block, Const, Function, Instr, Value, signed
from heddle.ir.ops import BARRIERS, WARP_MEETINGS
from heddle.ir.types import PTR
from heddle.passes.hoist import speculate
from heddle.passes.schedule import Schedule
from heddle.passes.simplify import remove_dead_code
from heddle.passes.uniformity import Uniformity

_MAX_COPIED = 800
_MEETINGS = BARRIERS | WARP_MEETINGS
_DIVIDING = (*DIVISIONS, "lshr", "ashr", "and")
_ACCESSES = ("load", "store", "copy", "atomic")


class QuotientCopies:
    def __init__(self, target: CpuTarget) -> None:
        self._target = target
        self._originals: set[Instr] = set()
        """The code that is left to the other gangs."""

    def make(self, kernel: Function, uniformity: Uniformity) -> bool:
        """The kernel must be in loop form, and needs analysing again if this returns True."""
        wanted = _varying_parts_of_addresses(kernel, uniformity)
        code = (instr for block in uniformity.schedule.order for instr in block.body)
        starts = [instr for instr in code if instr in wanted and _may_share_quotient(uniformity, instr)]
        regions = self._choose_regions(starts, LoopCosts(kernel, uniformity, self._target)) if starts else {}
        for start, blocks in regions.items():
            _copy_region(kernel, uniformity, start, blocks, wanted)
        if regions:
            remove_dead_code(kernel)
        return bool(regions)

    def _choose_regions(self, starts: list[Instr], costs: LoopCosts) -> dict[Instr, list[Block]]:
        regions, schedule = {}, costs.uniformity.schedule
        for start in (start for start in starts if start not in self._originals):
            blocks = _blocks_after(start.block, schedule)
            code = [instr for block in blocks for instr in block]
            code = code[code.index(start) :]
            if len(self._originals) + len(code) > _MAX_COPIED or any(instr.op in _MEETINGS for instr in code):
                continue
            # A loop that holds the test cannot be run lane by lane.
            if not any(costs.favour_serial(it) or costs.stragglers(it) for it in schedule.loops.around(start.block)):
                regions[start] = blocks
                self._originals.update(code)
        return regions

    def explain(self, notes: list[tuple[Instr, SlowAccess]]) -> list[SlowAccess]:
        """Tells what is always slow from what is slow only outside the copies."""
        always = dict.fromkeys(note for instr, note in notes if instr not in self._originals)
        places = {(note.location, note.kind) for note in always}
        cause = "only where the threads of a gang divide their indices and get different quotients"
        others = (SlowAccess(it.location, it.kind, cause) for _, it in notes if (it.location, it.kind) not in places)
        return [*always, *dict.fromkeys(others)]


def _varying_parts_of_addresses(kernel: Function, uniformity: Uniformity) -> set[Value]:
    found: set[Value] = set()
    work = [arg for instr in kernel.instructions() if instr.op in _ACCESSES for arg in instr.args if arg.type is PTR]
    while work:
        value = work.pop()
        if isinstance(value, Instr) and value not in found and uniformity.shape(value) is None:
            found.add(value)
            work += value.args if value.is_pure or value.op == "phi" else ()
    return found


def _blocks_after(first: Block, schedule: Schedule) -> list[Block]:
    """Those that it dominates within its loop, whose values therefore leave them only through phis."""
    loop = schedule.loops.innermost.get(first)
    later = schedule.order[schedule.position[first] :]
    return [b for b in later if schedule.dominators.dominates(first, b) and (not loop or b in loop.blocks)]


def _may_share_quotient(uniformity: Uniformity, instr: Instr) -> bool:
    if instr.op not in _DIVIDING or uniformity.shape(instr) or not uniformity.is_uniform(instr.args[1]):
        return False
    shape, number = uniformity.shape(instr.args[0]), signed(instr.args[1])
    if shape is None or len(shape.leaders) > 1:
        return False
    if number is None:
        return instr.op != "and"
    span = max(shape.offsets) - min(shape.offsets)
    if instr.op == "and":  # It must keep the low bits alone, or the high ones.
        divisor = number + 1 if number > 0 else -number
        return divisor.bit_count() == 1 and divisor > span
    return abs(number) > span if instr.op in DIVISIONS else number >= span.bit_length()


def _gives_remainder(instr: Instr) -> bool:
    return instr.op in ("srem", "urem") or (instr.op == "and" and (signed(instr.args[1]) or 0) > 0)


def _copy_region(
    kernel: Function, uniformity: Uniformity, start: Instr, blocks: list[Block], wanted: set[Value]
) -> None:
    builder = Builder(kernel, start.block)
    builder.location = start.location
    blocks = [split_block(kernel, start.block, start.block.body.index(start)), *blocks[1:]]
    results, test = _divide_ahead(builder, uniformity, blocks, wanted)
    values: dict[Value, Value] = {}
    copies = clone_beside(kernel, blocks, values)
    kernel.replace({values[division]: result for division, result in results.items()})
    builder.branch(test, copies[blocks[0]], blocks[0])


def _divide_ahead(
    builder: Builder, uniformity: Uniformity, blocks: list[Block], wanted: set[Value]
) -> tuple[dict[Instr, Value], Value]:
    """Does the blocks' arithmetic before them. Returns the divisions' results in the copy, and when to take it."""
    code = [instr for block in blocks for instr in block]
    early: dict[Value, Value | None] = dict.fromkeys(code)
    results = {}
    all_agree: Value = TRUE
    for instr in code:
        value = early[instr] = speculate(builder, instr, [early.get(arg, arg) for arg in instr.args])
        uniformity.catch_up(builder.block)
        if instr in wanted and isinstance(value, Instr) and _may_share_quotient(uniformity, value):
            results[instr], agree = _divide_ends(builder, value)
            early[instr], all_agree = results[instr], builder.op("and", all_agree, agree)
    return results, all_agree


def _divide_ends(builder: Builder, division: Instr) -> tuple[Value, Value]:
    """Quotients only rise or only fall, so all the lanes agree if the ends do."""
    dividend, divisor = division.args
    first, last = (builder.op(end, dividend) for end in ("least_of_gang", "greatest_of_gang"))
    at_first, at_last = (builder.op(division.op, end, divisor) for end in (first, last))
    result = at_first
    if _gives_remainder(division):
        at_first, at_last = builder.op("sub", first, at_first), builder.op("sub", last, at_last)
        result = builder.op("sub", dividend, at_first)
    in_order = builder.compare("sle" if division.op in ("sdiv", "srem", "ashr") else "ule", first, last)
    return result, builder.op("and", in_order, builder.compare("eq", at_first, at_last))


def emit_gang_end(gang: Gang, instr: Instr) -> None:
    is_least, form = instr.op == "least_of_gang", gang.form(instr.args[0])
    end: Value = Const(instr.type, 1 if is_least else 0)  # Out of order, so that the test fails.
    if form and len(form.bases) == 1:
        known = gang.plus(form.bases[0], (min if is_least else max)(form.shape.offsets))
        end = gang.builder.op("select", form.guard, known, end)
    gang.define(instr, end)
