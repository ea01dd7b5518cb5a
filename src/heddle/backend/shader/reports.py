"""`printf`, `assert` and traps, as messages that the runtime reads when it synchronises."""

from __future__ import annotations

import re
from collections.abc import Sequence

from heddle.backend.shader import abi, accesses
from heddle.backend.shader.launch import state_address
from heddle.backend.shader.refusals import Refusal
from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Const, Function, Instr, Value, Variable, is_op, undef
from heddle.ir.types import I32, I64
from heddle.llvm.syntax import round_up
from heddle.passes.call_graph import callee_of
from heddle.passes.pointers import strip_constant_offsets

_CONVERSION = re.compile(rb"%%|%[#0\- +]*(\*|\d*)(?:\.(\*|\d*))?[hlLzjt]*([diouxXeEfFgGaAcps])")
_HEADER_BYTES = 8


def lower_reports(kernel: Function) -> bool:
    """Returns whether the kernel makes any."""
    calls = [instr for instr in kernel.instructions() if _name(instr) in ("vprintf", "__assertfail")]
    for call in calls:
        if _name(call) == "__assertfail":
            Builder(kernel, call.block).end("trap", reason="assert")
    traps = [block for block in kernel.blocks if block.terminator.op == "trap"]
    for block in traps:
        builder = Builder(kernel, block)
        fault = abi.Fault.ASSERT if block.terminator.attrs["reason"] == "assert" else abi.Fault.TRAP
        accesses.update(builder, "global", "umax", _field(builder, "fault"), Const(I32, fault))
        builder.end("exit")
    if calls:
        users = kernel.users()
        counts = {call: _argument_count(call) if users[call] else undef(I32) for call in calls}

        def lower(builder: Builder, instr: Instr) -> Value | None:
            if instr not in counts:
                return None
            (_print if _name(instr) == "vprintf" else _assertion)(builder, instr)
            return counts[instr]

        rewrite(kernel, lower)
    return bool(calls or traps)


def _name(instr: Instr) -> str | None:
    return callee.name if (callee := callee_of(instr)) and not callee.blocks else None


def _argument_count(call: Instr) -> Value:
    """What `printf` returns."""
    text, start = strip_constant_offsets(call.args[1])
    if not isinstance(text, Variable) or "read_only" not in text.flags:
        raise Refusal("the result of a `printf` whose format is not a literal", call.location)
    conversions = _CONVERSION.findall(text.data[start:].partition(b"\0")[0])
    return Const(I32, sum(bool(letter) + (width, precision).count(b"*") for width, precision, letter in conversions))


def _print(builder: Builder, call: Instr) -> None:
    _, text, arguments = call.args
    buffers = _buffers(arguments, call, set())
    size = round_up(max((buffer.attrs["size"] for buffer in buffers), default=0), 8)
    for buffer in buffers:
        buffer.attrs.update(size=size, align=max(buffer.attrs["align"], 4))
    words = [builder.load(I32, builder.offset(arguments, at)) for at in range(0, size, 4)]
    _send(builder, abi.Message.PRINT, [builder.bitcast(text, I64), *words])


def _buffers(pointer: Value, call: Instr, seen: set[Value]) -> list[Instr]:
    """The allocas that may hold a call's arguments. LLVM joins like calls."""
    if pointer in seen or isinstance(pointer, Const):
        return []
    seen.add(pointer)
    if alloca := is_op(pointer, "alloca"):
        return [alloca]
    if choice := is_op(pointer, "phi", "select"):
        return [found for arg in choice.args if arg.type is pointer.type for found in _buffers(arg, call, seen)]
    raise Refusal("a `vprintf` whose arguments are not a local variable", call.location)


def _assertion(builder: Builder, call: Instr) -> None:
    expression, file, line, function = call.args[1:5]
    place = [builder.special(f"{register}.{axis}") for register in ("ctaid", "tid") for axis in "xyz"]
    texts = [builder.bitcast(text, I64) for text in (expression, file, function)]
    _send(builder, abi.Message.ASSERT, [*texts, line, *place, Const(I32, 0)])


def _field(builder: Builder, name: str) -> Value:
    report = accesses.read(builder, "global", state_address(builder, "report"), I64, pure=True)
    return builder.op("add", report, abi.REPORT[name])


def _send(builder: Builder, kind: abi.Message, contents: Sequence[Value]) -> None:
    size = Const(I32, _HEADER_BYTES + sum(value.type.size for value in contents))
    used, messages = _field(builder, "used"), builder.op("add", _field(builder, "fault"), abi.REPORT_BYTES)
    capacity = accesses.read(builder, "global", _field(builder, "capacity"), I32)
    # Without the first test, a great deal of output would wrap the count.
    with builder.when(builder.compare("ult", accesses.read(builder, "global", used, I32, volatile=True), capacity)):
        start = accesses.update(builder, "global", "add", used, size)
        with builder.when(builder.compare("ult", start, capacity)):
            place = builder.op("add", messages, builder.resize(start, I64))
            fits = builder.compare("ule", builder.op("add", start, size), capacity)
            accesses.write(builder, "global", place, builder.op("select", fits, size, 0))
            with builder.when(fits):
                at = size.type.size
                for value in [Const(I32, kind), *contents]:
                    accesses.write(builder, "global", builder.op("add", place, at), value)
                    at += value.type.size
