"""What a shader cannot do. A kernel that needs any of it gets no code, and says why when it is launched."""

from __future__ import annotations

from heddle.backend.shader.launch import UNKNOWN_REGISTERS
from heddle.backend.shader.named_barriers import is_partial
from heddle.backend.shader.wide_integers import NOT_SPLIT, WIDEST
from heddle.errors import Location
from heddle.ir.nodes import Function, Instr, Module
from heddle.ir.ops import CLUSTER_OPS, STACK_OPS
from heddle.passes.call_graph import CallGraph, callee_of

_OPS = {
    **dict.fromkeys(STACK_OPS, "an `alloca` whose size is only known at run time"),
    **dict.fromkeys(CLUSTER_OPS, "a cluster of blocks"),
    **dict.fromkeys(("copy_bulk", "copy_tensor"), "a bulk copy"),
    "wgmma": "`wgmma`",
}
_FUNCTIONS = {
    **dict.fromkeys(("malloc", "free"), "the device's heap"),
    **{f"__heddle_grid_{name}": "a barrier across the grid" for name in ("arrive", "wait", "is_cooperative")},
}


class Refusal(Exception):
    def __init__(self, construct: str, location: Location | None) -> None:
        super().__init__(f"it has {construct}" + (f" at {location}" if location else ""))


def find_refusals(module: Module) -> dict[Function, Refusal]:
    graph = CallGraph(module)
    own = {function: _first_refusal(function, graph) for function in module.definitions}
    found = {}
    for kernel in module.kernels:
        if refusal := next(filter(None, map(own.get, [kernel, *graph.reachable(kernel)])), None):
            found[kernel] = refusal
    return found


def _first_refusal(function: Function, graph: CallGraph) -> Refusal | None:
    if any(function.attrs.get("cluster", ())):
        return Refusal(_OPS["map_shared"], function.location)
    if function in graph.reachable(function) and function not in graph.calls_pointer:
        calls = (i for i in function.instructions() if (f := callee_of(i)) and function in [f, *graph.reachable(f)])
        return Refusal("recursion", next(calls).location)
    for instr in function.instructions():
        if construct := _construct(instr):
            return Refusal(construct, instr.location)
    return None


def _construct(instr: Instr) -> str | None:
    if instr.op == "call" and not callee_of(instr):
        return "a virtual call or a call through a pointer"
    if any(isinstance(arg, Function) for arg in instr.args[instr.op == "call" :]):
        return "the address of a function"
    if callee := callee_of(instr):
        return None if callee.blocks else _FUNCTIONS.get(callee.name)
    if instr.op == "special" and instr.attrs["name"] in UNKNOWN_REGISTERS:
        return f"the register `%{instr.attrs['name'].replace('.', '_')}`"
    if instr.op == "barrier_count" and is_partial(instr):
        return "a vote at a barrier for part of the block"
    bits = max(value.type.bits for value in (instr, *instr.args))
    if bits > WIDEST or (bits > 64 and instr.op in NOT_SPLIT):
        return f"`{instr.op}` on an integer of {bits} bits"
    return _OPS.get(instr.op)
