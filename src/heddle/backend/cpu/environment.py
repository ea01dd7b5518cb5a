"""Connects device code to the runtime: parameters, the block's record, and the C library's few functions."""

from __future__ import annotations

from heddle.backend.cpu import abi
from heddle.backend.cpu.variables import displace_variables
from heddle.errors import CompileError
from heddle.fatbin import Parameter, lay_out_parameters
from heddle.ir.builder import Builder, at_start, rewrite
from heddle.ir.nodes import Function, Instr, Module, Param, Value, Variable
from heddle.ir.types import I1, I8, PTR
from heddle.names import demangle
from heddle.passes.call_graph import callee_of

_AXES = {"x": 0, "y": 1, "z": 2}
BLOCK_FIELDS = {
    f"{register}.{axis}": f"{field}[{index}]"
    for register, field in (("ctaid", "index"), ("ntid", "size"), ("nctaid", "grid"), ("cluster.nctaid", "cluster"))
    for axis, index in _AXES.items()
} | {
    "is.explicit.cluster": "is_explicit_cluster",
    "smid": "worker",
    "nsmid": "worker_count",
    "dynamic.smem.size": "dynamic_shared_bytes",
    "total.smem.size": "shared_bytes",
}
_RUNTIME_FUNCTIONS = {
    "vprintf": "cpu_vprintf",
    "malloc": "cpu_malloc",
    "free": "cpu_free",
    "__assertfail": "cpu_assert_failed",
    "__heddle_grid_is_cooperative": "cpu_grid_is_cooperative",
    "__heddle_grid_arrive": "cpu_grid_arrive",
    "__heddle_grid_wait": "cpu_grid_wait",
    "__heddle_copy_bulk": "cpu_copy_bulk",
    "__heddle_copy_tensor": "cpu_copy_tensor",
}


def check_symbols_are_defined(module: Module) -> None:
    for function in module.definitions:
        for instr in function.instructions():
            for arg in instr.args:
                if isinstance(arg, Function) and not (
                    arg.blocks or arg.name in _RUNTIME_FUNCTIONS or "stands_for" in arg.attrs
                ):
                    kind = "function"
                elif isinstance(arg, Variable) and "external" in arg.flags and arg.space != "shared":
                    kind = "variable"
                else:
                    continue
                raise CompileError(
                    f"the device {kind} `{demangle(arg.name)}` is used here but not defined",
                    instr.location or function.location,
                    "if another file defines it, compile both with -rdc=true and link them together",
                )


def mark_failed_assertions(function: Function) -> None:
    for block in function.blocks:
        if any((callee := callee_of(instr)) and callee.name == "__assertfail" for instr in block.body):
            Builder(function, block).end("trap", reason="assert")


def synchronises_grid(function: Function) -> bool:
    callees = (callee_of(instr) for instr in function.instructions())
    return any(callee and callee.name == "__heddle_grid_arrive" for callee in callees)


def takes_thread(callee: Value) -> bool:
    """Whether a call gives the callee its thread's record as a first argument."""
    return not isinstance(callee, Function) or "library" not in callee.attrs


def call_from_thread(builder: Builder, module: Module, call: Instr, thread: Value, args: list[Value]) -> Value:
    callee, *rest = args
    if isinstance(callee, Function) and "stands_for" in callee.attrs:
        types = [PTR, *(param.type for param in callee.params)]
        return builder.call(module.declare(callee.attrs["stands_for"], types, callee.result), thread, *rest)
    if isinstance(callee, Function) and not callee.blocks:
        entry = abi.entry_point(module, _RUNTIME_FUNCTIONS[callee.name])
        return builder.call(entry, *[thread, *rest][: len(entry.params)])
    return builder.like(call, [callee, thread, *rest] if takes_thread(callee) else args)


def read_field(builder: Builder, record: abi.Record, pointer: Value, name: str) -> Value:
    offset, type = record.fields[name]
    return builder.load(type, builder.offset(pointer, offset), pure=True)


def bind_parameters(kernel: Function, second: Param) -> None:
    """Gives a kernel its entry's signature: the packed parameters, then a block or a thread."""
    packed = Param(PTR)
    places: list[Parameter] = lay_out_parameters(
        (param.size, param.align) if param.size else (param.type.size, param.type.size) for param in kernel.params
    )
    replacements: dict[Value, Value] = {}
    with at_start(kernel) as builder:
        for param, place in zip(kernel.params, places, strict=True):
            value = builder.offset(packed, place.offset)
            if not param.size:
                value = builder.load(I8 if param.type is I1 else param.type, value, pure=True)
            replacements[param] = builder.resize(value, I1) if param.type is I1 else value
    kernel.replace(replacements)
    kernel.params = [packed, second]


def lower_environment(function: Function, module: Module, block: Value | None) -> None:
    """Lowers what is the same on both engines. `block` points to the block's record."""

    def lower(builder: Builder, instr: Instr) -> Value | None:
        if instr.op in ("context", "special"):
            assert block is not None
            return read_field(builder, abi.BLOCK, block, BLOCK_FIELDS.get(instr.attrs["name"], instr.attrs["name"]))
        if instr.op in ("spin", "end_wait"):
            assert block is not None
            return builder.call(abi.entry_point(module, f"cpu_{instr.op}"), block)
        if instr.op == "clock":
            return builder.call(abi.entry_point(module, "cpu_nanoseconds"))
        return instr if instr.op == "sleep" else None

    displace_variables(function, block)
    rewrite(function, lower)
    for ending in function.blocks:
        if ending.terminator.op == "trap":
            builder = Builder(function, ending)
            builder.location = ending.terminator.location
            builder.call(abi.entry_point(module, "cpu_trap"), abi.TRAPS.index(ending.terminator.attrs["reason"]))
            builder.end("unreachable")
