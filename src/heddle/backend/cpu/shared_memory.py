"""Gives shared variables their places in a block's buffer, and makes pointers to them ordinary arithmetic."""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import NamedTuple

from heddle.errors import CompileError
from heddle.ir.builder import Builder, at_start, rewrite
from heddle.ir.nodes import Const, Function, Instr, Module, Value, Variable, is_op
from heddle.ir.ops import CLUSTER_RANK_SHIFT
from heddle.ir.types import I1, I32, I64, PTR
from heddle.llvm.intrinsics import special_register
from heddle.llvm.syntax import round_up
from heddle.passes.call_graph import CallGraph
from heddle.passes.pointers import Spaces

MAX_STATIC_BYTES = 48 * 1024
_CACHE_LINE = 64
_WITHIN_BLOCK = (1 << CLUSTER_RANK_SHIFT) - 1


class SharedLayout(NamedTuple):
    static_bytes: int
    dynamic_offset: int


def place_shared_memory(module: Module, in_cluster: Container[Function] = ()) -> dict[Function, SharedLayout]:
    """Variables of functions that are still called lie at the same place for every kernel.

    In the functions `in_cluster`, shared offsets count from the memory of the cluster's first block.
    """
    graph = CallGraph(module)
    used = {function: shared_variables(function) for function in module.definitions}
    common: dict[Variable, int] = {}
    _place((variable for f, found in used.items() if not f.is_kernel for variable in found), common, 0)
    layouts = {}
    for function, own in used.items():
        places, dynamic_offset = dict(common), None
        if function.is_kernel:
            reached = [variable for callee in graph.reachable(function) for variable in used.get(callee, ())]
            start = max((common[v] + v.extent for v in [*own, *reached] if v in common), default=0)
            end = _place(own, places, start)
            static_bytes = sum(variable.size for variable in {*own, *reached})
            if static_bytes > MAX_STATIC_BYTES:
                raise CompileError(
                    f"the kernel declares {static_bytes} bytes of shared memory, and the limit is {MAX_STATIC_BYTES}",
                    function.location,
                    "use `extern __shared__`, and raise the limit with cudaFuncSetAttribute",
                )
            dynamic_offset = round_up(end, max([_CACHE_LINE, *(variable.align for variable in [*own, *reached])]))
            layouts[function] = SharedLayout(static_bytes, dynamic_offset)
        _lower(function, own, places, dynamic_offset, function in in_cluster)
    return layouts


def shared_variables(function: Function) -> list[Variable]:
    args = (arg for instr in function.instructions() for arg in instr.args)
    return list(dict.fromkeys(arg for arg in args if isinstance(arg, Variable) and arg.space == "shared"))


def _place(variables: Iterable[Variable], places: dict[Variable, int], end: int) -> int:
    for variable in variables:
        if variable not in places and "external" not in variable.flags:
            places[variable] = round_up(end, max(variable.align, _CACHE_LINE if variable.size >= _CACHE_LINE else 1))
            end = places[variable] + variable.extent
    return end


def _lower(
    function: Function, own: list[Variable], places: dict[Variable, int], dynamic_offset: int | None, in_cluster: bool
) -> None:
    ops = {instr.op for instr in function.instructions()}
    if not own and ops.isdisjoint(("in_space", "shared_offset", "shared_pointer", "map_shared")):
        return
    spaces = Spaces(function)
    known = {i: spaces[i.args[0]] for i in function.instructions() if i.op == "in_space"}
    with at_start(function) as prologue:
        base = prologue.op("context", type=PTR, name="shared")
        dynamic = prologue.op("context", type=I32, name="dynamic_shared_offset")
        origin = prologue.op("context", type=I32, name="shared_address") if in_cluster else Const(I32, 0)
        if dynamic_offset is not None:
            dynamic = Const(I32, dynamic_offset)
        addresses: dict[Value, Value] = {v: prologue.offset(base, places.get(v, dynamic)) for v in own}
    function.replace(addresses)

    def lower(builder: Builder, instr: Instr) -> Value | None:
        if instr.op == "shared_pointer":
            return builder.offset(base, builder.op("sub", instr.args[0], origin) if in_cluster else instr.args[0])
        if instr.op == "shared_offset":
            return builder.op("add", _shared_offset(builder, instr.args[0], base), origin)
        if instr.op == "map_shared":
            within = builder.op("and", instr.args[0], _WITHIN_BLOCK)
            return builder.op("add", within, builder.op("shl", instr.args[1], CLUSTER_RANK_SHIFT))
        if instr.op != "in_space":
            return None
        space = instr.attrs["space"] if in_cluster else instr.attrs["space"].replace("cluster", "shared")
        if known[instr] and not (in_cluster and space == known[instr] == "shared"):
            return Const(I1, known[instr] == space.replace("cluster", "shared"))
        return _test_space(builder, instr.args[0], space, base, origin if in_cluster else None)

    rewrite(function, lower)


def _shared_offset(builder: Builder, pointer: Value, base: Value) -> Value:
    """A sum of the pointer's indices, if it can be, so that it keeps their strides and alignment."""
    indices = []
    while step := is_op(pointer, "offset"):
        pointer = step.args[0]
        indices.append(builder.op("mul", builder.resize(step.args[1], I32, signed=True), step.attrs["scale"]))
    total = Const(I32, 0) if pointer is base else builder.resize(_distance(builder, pointer, base), I32)
    for index in reversed(indices):
        total = builder.op("add", total, index)
    return total


def _distance(builder: Builder, pointer: Value, start: Value) -> Value:
    return builder.op("sub", builder.bitcast(pointer, I64), builder.bitcast(start, I64))


def _test_space(builder: Builder, pointer: Value, space: str, shared: Value, origin: Value | None) -> Value:
    """At run time, constant memory cannot be told from global memory."""
    shared_bytes = builder.resize(builder.op("context", type=I32, name="shared_bytes"), I64)
    begin, end = (builder.op("context", type=PTR, name=name) for name in ("local_begin", "local_end"))
    is_shared = builder.compare("ult", _distance(builder, pointer, shared), shared_bytes)
    is_local = builder.compare("ult", _distance(builder, pointer, begin), _distance(builder, end, begin))
    in_cluster = is_shared
    if origin is not None:
        address = builder.op("add", _distance(builder, pointer, shared), builder.resize(origin, I64))
        blocks = builder.resize(special_register(builder, "cluster.nctarank"), I64)
        in_cluster = builder.compare("ult", builder.op("lshr", address, CLUSTER_RANK_SHIFT), blocks)
        in_cluster = builder.op(
            "and", in_cluster, builder.compare("ult", builder.op("and", address, _WITHIN_BLOCK), shared_bytes)
        )
    is_global = builder.invert(builder.op("or", in_cluster, is_local))
    return {"shared": is_shared, "cluster": in_cluster, "local": is_local, "global": is_global}.get(space, Const(I1, 0))
