"""Copies the code that follows `row = i / width, column = i % width`, for the gangs that lie within one row.

Such a gang has one quotient and consecutive remainders. So in the copy they are scalars, and what is read through them
is contiguous or the same in every lane. A test of the gang's two ends chooses between the copy and the original.
"""

from __future__ import annotations

from heddle.backend.cpu.target import CpuTarget
from heddle.backend.cpu.vector.divisions import DIVISIONS
from heddle.backend.cpu.vector.gang import Gang
from heddle.backend.cpu.vector.serial_loops import LoopCosts
from heddle.ir.builder import Builder
from heddle.ir.cfg import clone_blocks, split_block
from heddle.ir.nodes import TRUE, Block, Const, Function, Instr, Value, signed
from heddle.ir.ops import BARRIERS, WARP_OPS
from heddle.ir.types import PTR
from heddle.passes.hoist import PROMISES
from heddle.passes.simplify import remove_dead_code
from heddle.passes.uniformity import Uniformity

_MAX_COPIED = 800
_MEETINGS = BARRIERS | WARP_OPS
_ACCESSES = ("load", "store", "copy", "atomic")


def copy_for_one_quotient(kernel: Function, uniformity: Uniformity, target: CpuTarget) -> set[Instr]:
    """Returns the code that is left to the other gangs. If there is any, the kernel needs analysing again."""
    wanted = _varying_parts_of_addresses(kernel, uniformity)
    regions: dict[Instr, list[Block]] = {}
    originals: set[Instr] = set()
    for start in (instr for block in uniformity.schedule.order for instr in block.body if instr in wanted):
        if start in originals or not _may_share_quotient(uniformity, start):
            continue
        blocks = _blocks_after(start.block, uniformity)
        code = [instr for block in blocks for instr in block][len(start.block.phis) + start.block.body.index(start) :]
        if len(originals) + len(code) > _MAX_COPIED or any(instr.op in _MEETINGS for instr in code):
            continue
        if not any(
            map(LoopCosts(kernel, uniformity, target).favour_serial, uniformity.schedule.loops.around(start.block))
        ):
            regions[start] = blocks
            originals.update(code)
    for start, blocks in regions.items():
        _copy_region(kernel, uniformity, start, blocks, wanted)
    if regions:
        remove_dead_code(kernel)
    return originals


def _varying_parts_of_addresses(kernel: Function, uniformity: Uniformity) -> set[Value]:
    found: set[Value] = set()
    work = [arg for instr in kernel.instructions() if instr.op in _ACCESSES for arg in instr.args if arg.type is PTR]
    while work:
        value = work.pop()
        if isinstance(value, Instr) and value not in found and uniformity.shape(value) is None:
            found.add(value)
            work += value.args if value.is_pure or value.op == "phi" else ()
    return found


def _blocks_after(first: Block, uniformity: Uniformity) -> list[Block]:
    """Those that it dominates within its loop, whose values therefore leave them only through phis."""
    schedule = uniformity.schedule
    loop = schedule.loops.innermost.get(first)
    later = schedule.order[schedule.position[first] :]
    return [b for b in later if schedule.dominators.dominates(first, b) and (not loop or b in loop.blocks)]


def _period(instr: Instr) -> int | None:
    """How many numbers in a row have one quotient: 0 if this is no division, and None if that is not known."""
    if instr.op not in (*DIVISIONS, "lshr", "ashr", "and"):
        return 0
    number = signed(instr.args[1])
    if instr.op == "and":
        period = 0 if number is None else number + 1 if number > 0 else -number
        return period if period.bit_count() == 1 else 0
    return number if number is None else abs(number) if instr.op in DIVISIONS else 1 << number % 256


def _gives_remainder(instr: Instr) -> bool:
    return instr.op in ("srem", "urem") or (instr.op == "and" and (signed(instr.args[1]) or 0) > 0)


def _may_share_quotient(uniformity: Uniformity, instr: Instr) -> bool:
    period = _period(instr)
    if period == 0 or uniformity.shape(instr) or not uniformity.is_uniform(instr.args[1]):
        return False
    shape = uniformity.shape(instr.args[0])
    if shape is None or len(shape.leaders) > 1:
        return False
    return period is None or period > max(shape.offsets) - min(shape.offsets)


def _copy_region(
    kernel: Function, uniformity: Uniformity, start: Instr, blocks: list[Block], wanted: set[Value]
) -> None:
    builder = Builder(kernel, start.block)
    builder.location = start.location
    blocks = [split_block(kernel, start.block, start.block.body.index(start)), *blocks[1:]]
    results, test = _divide_ahead(builder, uniformity, blocks, wanted)
    values: dict[Value, Value] = {}
    copies = clone_blocks(kernel, blocks, values)
    for phi in dict.fromkeys(phi for block in blocks for to in block.successors if to not in copies for phi in to.phis):
        for source, value in list(zip(phi.targets, phi.args, strict=True)):
            if source in copies:
                phi.add_incoming(copies[source], values.get(value, value))
    kernel.replace({values[division]: result for division, result in results.items()})
    builder.branch(test, copies[blocks[0]], blocks[0])


def _divide_ahead(
    builder: Builder, uniformity: Uniformity, blocks: list[Block], wanted: set[Value]
) -> tuple[dict[Instr, Value], Value]:
    """Does the blocks' arithmetic before them. Returns the divisions' results in the copy, and when to take it."""
    early: dict[Value, Value] = {}
    results, inside = {}, set(blocks)
    all_agree: Value = TRUE
    for instr in (instr for block in blocks for instr in block.body if _is_harmless(instr)):
        if any(isinstance(arg, Instr) and arg.block in inside and arg not in early for arg in instr.args):
            continue
        value = early[instr] = builder.like(instr, [early.get(arg, arg) for arg in instr.args])
        uniformity.catch_up(builder.block)
        if instr in wanted and isinstance(value, Instr) and _may_share_quotient(uniformity, value):
            results[instr], agree = _divide_ends(builder, value)
            early[instr], all_agree = results[instr], builder.op("and", all_agree, agree)
    return results, all_agree


def _is_harmless(instr: Instr) -> bool:
    return instr.is_pure and instr.op != "call" and PROMISES.isdisjoint(instr.attrs)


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
    end: Value = Const(instr.type, is_least)
    if form and len(form.bases) == 1:
        known = gang.plus(form.bases[0], (min if is_least else max)(form.shape.offsets))
        end = gang.builder.op("select", form.guard, known, end)
    gang.define(instr, end)
