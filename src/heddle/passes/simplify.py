"""The clean-up that other passes rely on: folding, common subexpressions, dead code and needless blocks.

LLVM has already optimised the source, so this only has to remove what Heddle's own passes leave behind.
"""

from __future__ import annotations

from collections.abc import Collection

from heddle.ir import fold
from heddle.ir.cfg import Dominators, predecessors, reverse_postorder
from heddle.ir.nodes import Block, Const, Function, Instr, Undef, Value, undef, unsigned
from heddle.ir.ops import COMMUTATIVE
from heddle.ir.types import VOID

_MAX_ROUNDS = 8


def simplify(function: Function) -> None:
    for _ in range(_MAX_ROUNDS):
        remove_unreachable_blocks(function)
        changed = _number_values(function)
        if not _fold_branches(function) and not changed:
            break
    remove_unreachable_blocks(function)
    remove_dead_code(function)
    _merge_blocks(function)


def remove_unreachable_blocks(function: Function) -> None:
    function.blocks = reverse_postorder(function.blocks[0])
    for block, sources in predecessors(function.blocks).items():
        for phi in block.phis:
            if len(phi.targets) != len(sources):
                for gone in set(phi.targets).difference(sources):
                    phi.remove_incoming(gone)


def remove_dead_code(function: Function, keep: Collection[Value] = ()) -> None:
    work = [instr for instr in function.instructions() if instr.has_effect or instr in keep]
    live = set(work)
    while work:
        for arg in work.pop().args:
            if isinstance(arg, Instr) and arg not in live:
                live.add(arg)
                work.append(arg)
    for block in function.blocks:
        block.phis = [phi for phi in block.phis if phi in live]
        block.body = [instr for instr in block.body if instr in live]


def _number_values(function: Function) -> bool:
    """Returns whether another round could find more. Vectors are not shared: recomputing beats a long life."""
    dominators = Dominators(function.blocks[0])
    replacements: dict[Value, Value] = {}
    known: dict[tuple[object, ...], Instr] = {}
    again = False
    for block in dominators.preorder:
        for phi in block.phis:
            distinct = {replacements.get(arg, arg) for arg in phi.args} - {phi}
            defined = distinct - {undef(phi.type)}
            if len(distinct) <= 1 or (len(defined) == 1 and _precedes(next(iter(defined)), block, dominators)):
                replacements[phi] = next(iter(defined), undef(phi.type))
                again = again or len(phi.args) > 1
        for instr in block.body:
            args = instr.args = [replacements.get(arg, arg) for arg in instr.args]
            if not instr.is_pure:
                continue
            if instr.op in COMMUTATIVE and isinstance(args[0], Const):
                args.reverse()
            if simpler := fold.simplify(instr.op, instr.type, args, instr.attrs):
                replacements[instr] = simpler
            elif not instr.type.lanes:
                key = (instr.op, instr.type, *args, *instr.attrs.items())
                if (twin := known.get(key)) and dominators.dominates(twin.block, block):
                    replacements[instr] = twin
                else:
                    known[key] = instr
    function.replace(replacements)
    return again


def _precedes(value: Value, block: Block, dominators: Dominators) -> bool:
    return not isinstance(value, Instr) or (value.block is not block and dominators.dominates(value.block, block))


def _fold_branches(function: Function) -> bool:
    changed = False
    for block in function.blocks:
        end = block.terminator
        if end.op in ("branch", "switch") and (target := _only_target(end)):
            block.add(Instr("jump", VOID, targets=[target], location=end.location))
            changed = True
    return changed


def _only_target(end: Instr) -> Block | None:
    number = 0 if isinstance(end.args[0], Undef) else unsigned(end.args[0])
    if number is not None and end.op == "branch":
        return end.targets[1 - number]
    if number is not None:
        cases = end.attrs["cases"]
        return end.targets[cases.index(number) + 1 if number in cases else 0]
    possible = {target for target in end.targets if not is_dead_end(target)}
    return possible.pop() if len(possible) == 1 else None


def is_dead_end(block: Block) -> bool:
    return block.terminator.op == "unreachable" and not block.body


def _merge_blocks(function: Function) -> None:
    """Joins each block to its only predecessor, if it is that block's only successor."""
    sources = predecessors(function.blocks)
    absorbed: set[Block] = set()
    replacements: dict[Value, Value] = {}
    for block in function.blocks:
        while block not in absorbed and block.terminator.op == "jump":
            following = block.terminator.targets[0]
            if len(sources[following]) != 1:
                break
            replacements.update({phi: phi.args[0] for phi in following.phis})
            for instr in [*following.body, following.terminator]:
                block.add(instr)
            for successor in block.successors:
                successor.rename_predecessor(following, block)
            absorbed.add(following)
    function.blocks = [block for block in function.blocks if block not in absorbed]
    function.replace(replacements)
