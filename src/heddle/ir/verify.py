"""Checks that IR is well formed: signatures from the op table, phis against edges, and dominance."""

from __future__ import annotations

from heddle.errors import InternalError
from heddle.ir.builder import NAMED_TYPES
from heddle.ir.cfg import Dominators
from heddle.ir.nodes import Block, Function, Instr, Module, Param
from heddle.ir.ops import OPS
from heddle.ir.types import I1, Type, results

_KINDS = {"I": ("int",), "J": ("int",), "F": ("float", "bfloat"), "G": ("float", "bfloat"), "P": ("ptr",)}
_TARGET_COUNTS = {"jump": 1, "retire": 1, "branch": 2}


def verify(module: Module) -> None:
    for function in module.definitions:
        verify_function(function)


def verify_function(function: Function) -> None:
    if not all(hasattr(block, "terminator") for block in function.blocks):
        raise InternalError(f"@{function.name}: a block has no terminator")
    dominators = Dominators(function.blocks[0])
    if dominators.predecessors[function.blocks[0]]:
        raise InternalError(f"@{function.name}: something jumps to the entry")
    positions = {instr: index for index, instr in enumerate(function.instructions())}
    for block in dominators.order:
        for instr in block:
            fault = _signature_fault(function, instr) or _flow_fault(function, block, instr, dominators, positions)
            if fault:
                raise InternalError(f"@{function.name}: {instr}: {fault}")


def _signature_fault(function: Function, instr: Instr) -> str | None:
    row = OPS.get(instr.op)
    if row is None:
        return "no such op"
    if unknown := instr.attrs.keys() - row.attributes:
        return f"no such attribute: {min(unknown)}"
    types = [arg.type for arg in instr.args]
    letters = [letter for letter in row.operands if letter != "*"]
    if len(types) < len(letters) or (len(types) > len(letters) and "*" not in row.operands):
        return f"takes {len(letters)} operands"
    bound: dict[str, Type] = {}
    for letter, type in [*zip(letters, types, strict=False), (row.result, instr.type)]:
        if instr.op == "offset":
            type = type.scalar
        if not _fits(letter, type) or bound.setdefault(letter, type) is not type:
            return f"{type} does not fit `{' '.join(row.operands)} -> {row.result}`"
    if instr.op == "phi" and any(type is not instr.type for type in types):
        return "arguments differ in type"
    if instr.op == "return" and results(tuple(types)) is not function.result:
        return f"the function returns {function.result}"
    if instr.op == "call" and isinstance(callee := instr.args[0], Function):
        matches = types[1:] == [param.type for param in callee.params] and instr.type is callee.result
        return None if matches else f"does not match {callee}"
    return None


def _fits(letter: str, type: Type) -> bool:
    if letter in NAMED_TYPES:
        return type is NAMED_TYPES[letter]
    if letter == "B":
        return type.scalar is I1
    return letter not in _KINDS or type.kind in _KINDS[letter]


def _flow_fault(
    function: Function, block: Block, instr: Instr, dominators: Dominators, positions: dict[Instr, int]
) -> str | None:
    if instr.block is not block:
        return "does not know its block"
    if instr.op == "phi":
        live = [source for source in instr.targets if source in dominators.rank]
        if len(set(live)) != len(live) or set(live) != set(dominators.predecessors[block]):
            return "arguments do not match the predecessors"
    elif len(instr.targets) != _TARGET_COUNTS.get(instr.op, len(instr.attrs.get("cases", ())) + (instr.op == "switch")):
        return "wrong number of targets"
    for index, arg in enumerate(instr.args):
        if isinstance(arg, Param) and arg not in function.params:
            return "uses another function's parameter"
        use = instr.targets[index].terminator if instr.op == "phi" else instr
        if not isinstance(arg, Instr) or use.block not in dominators.rank:
            continue
        if arg not in positions or arg.block not in dominators.rank:
            return f"uses {arg}, which is not in the function"
        if not (
            positions[arg] < positions[use] if arg.block is use.block else dominators.dominates(arg.block, use.block)
        ):
            return f"uses {arg}, which does not dominate it"
    return None
