"""Writes Python code that repeats a launch for other arguments of the same kinds, in a few microseconds.

The code only tests and packs. Where any test fails it declines, and the full binding runs or says what is wrong. So a
shortcut needs no messages, and may refuse more than it must but never less.
"""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Sequence
from itertools import combinations
from types import FunctionType as PythonFunction
from typing import Any

import numpy as np

from heddle.compiler.kernel_keys import class_members, is_users_class
from heddle.host import runtime
from heddle.host.arrays import is_tensor, mark_written, torch_stream_finder
from heddle.host.binding import MOST_ELEMENTS
from heddle.host.buffer import DeviceBuffer
from heddle.host.context import Context
from heddle.host.launch import WAITS, Launch, launch_error
from heddle.host.launchable import Shortcut
from heddle.host.numbers import exact_integers, float_bits, is_passed_as_bits
from heddle.host.streams import by_native_handle
from heddle.host.uses import may_not_overlap
from heddle.language.captures import MISSING, captured_values, default_values, describe_method, look_up
from heddle.language.scalars import I64, Scalar
from heddle.language.types import Constant, FunctionType, Opaque, Plain, SliceType, StructType, Type, memory_layout

# NumPy's ABI puts an array's address just after the object's header. Asking NumPy for it takes five times as long.
_ADDRESS_OFFSET = object.__basicsize__
_MOST_KEPT = 64


class _Unsupported(Exception):
    pass


class ShortcutWriter:
    """One kernel's. It remembers what it wrote, since launches that a shortcut declines come here again."""

    def __init__(self) -> None:
        self._written: dict[tuple[object, ...], Shortcut] = {}

    def write(
        self,
        launch: Launch,
        arguments: Sequence[tuple[object, Type]],
        given: int,
        captures: tuple[PythonFunction, FunctionType] | None = None,
    ) -> Shortcut | None:
        """The arguments after the first `given` are defaults."""
        has_namesakes = len({use.name for use in launch.uses if use.writes}) < sum(use.writes for use in launch.uses)
        if launch.kernel.prints or launch.staged_uses or has_namesakes:
            return None
        code = _Code(launch)
        try:
            if captures:
                code.captures(code.name(captures[0]), *captures)
            for position, (value, type) in enumerate(arguments):
                code.value(f"a{position}" if position < given else code.name(value), value, type)
        except _Unsupported:
            return None
        source = code.source(given)
        key = source, *map(id, code.names.values())
        if key not in self._written:
            if len(self._written) >= _MOST_KEPT:
                self._written.clear()
            scope = {**_HELPERS, **code.names, "send": runtime.function("__heddle_launch_packed")}
            exec(compile(source, f"<launch of {launch.kernel.checks.kernel}>", "exec"), scope)
            self._written[key] = scope["shortcut"]
        return self._written[key]


class _Code:
    def __init__(self, launch: Launch) -> None:
        self.names: dict[str, object] = {}
        self._launch = launch
        self._lines: list[str] = []
        self._values: list[str] = []
        self._spans: list[tuple[str, str]] = []
        self._classes: set[type] = set()
        self._card_tensors = False
        self._written_tensors: list[str] = []

    def name(self, value: object) -> str:
        self.names[name := f"k{len(self.names)}"] = value
        return name

    def _let(self, expression: str) -> str:
        self._lines.append(f"{(name := f'v{len(self._lines)}')} = {expression}")
        return name

    def _require(self, *conditions: str) -> None:
        self._lines.append(f"if not ({' and '.join(conditions)}): return False")

    def value(self, expression: str, value: Any, described: Type) -> None:
        if isinstance(described, Constant):
            self._constant(expression, value)
            return
        held = expression if expression.isidentifier() else self._let(expression)
        self._require(f"type({held}) is {self.name(type(value))}")
        match described:
            case Scalar() | Plain():
                self._number(held, value, described.scalar if isinstance(described, Plain) else described)
            case SliceType():
                self._slice(held, value, described)
            case StructType():
                self._struct(held, value, described)
            case FunctionType():
                self._require(f"{held}.__code__ is {self.name(described.code)}")
                self._require(
                    f"{held}.__annotations__ == {self.name(value.__annotations__)}" if value.__annotations__ else "True"
                )
                self.captures(held, value, described)
            case Opaque():
                self._require(f"{held} is {self.name(value)}")

    def _constant(self, expression: str, value: object) -> None:
        if type(value) in (int, str) or (type(value) is float and value):  # 0.0 equals -0.0
            held = self._let(expression)
            self._require(f"type({held}) is {self.name(type(value))}", f"{held} == {self.name(value)}")
        else:
            self._require(f"{expression} is {self.name(value)}")
        if isinstance(value, type):
            self._class(value)

    def _class(self, cls: type) -> None:
        if is_users_class(cls) and cls not in self._classes:
            self._classes.add(cls)
            for base, name, member in class_members(cls):
                self._require(f"{self.name(base)}.__dict__[{name!r}] is {self.name(vars(base)[name])}")
                if isinstance(member, PythonFunction):
                    self.captures(self.name(member), member, describe_method(member))

    def captures(self, held: str, function: PythonFunction, described: FunctionType) -> None:
        free = function.__code__.co_freevars
        for (path, value), (_, part) in zip(captured_values(function), described.captures, strict=True):
            if value is MISSING:
                raise _Unsupported
            if path[0] in free:
                root = f"{held}.__closure__[{free.index(path[0])}].cell_contents"
            elif path[0] in function.__globals__:
                root = f"{held}.__globals__[{path[0]!r}]"
            else:
                root = f"{held}.__globals__.get({path[0]!r}, {self.name(look_up(function, path[0]))})"
            self.value(".".join((root, *path[1:])), value, part)
        if described.defaults:
            defaults, values = self._let(f"default_values({held})"), default_values(function)
            for name, part in described.defaults:
                self.value(f"{defaults}[{name!r}]", values[name], part)

    def _number(self, held: str, value: object, scalar: Scalar) -> None:
        """`struct` refuses what is out of range."""
        if scalar.is_float and isinstance(value, int | np.integer):
            self._require(f"{-exact_integers(scalar)} <= {held} <= {exact_integers(scalar)}")
        if isinstance(value, int) and value > I64.limits[1]:  # Its size may have decided its type.
            self._require(f"{held} > {I64.limits[1]}")
        self._values.append(f"float_bits({held}, {self.name(scalar)})" if is_passed_as_bits(scalar) else held)

    def _struct(self, held: str, value: Any, described: StructType) -> None:
        if isinstance(value, np.void):
            raise _Unsupported
        self._class(described.cls)
        if isinstance(value, tuple):
            self._require(f"len({held}) == {len(value)}")
        for position, (name, field) in enumerate(zip(described.names, described.fields, strict=True)):
            self.value(
                f"{held}.{name}" if name else f"{held}[{position}]",
                getattr(value, name) if name else value[position],
                field,
            )

    def _slice(self, held: str, value: Any, described: SliceType) -> None:
        use = self._launch.uses[len(self._spans)]
        assert isinstance(described.element, Scalar | StructType)
        layout = memory_layout(described.element)
        if isinstance(described.element, StructType):
            self._class(described.element.cls)
        if isinstance(value, DeviceBuffer):
            self._require(
                f"{held}.element is {self.name(value.element)}", f"{held}.context is {self.name(value.context)}"
            )
            address, size = self._let(f"{held}.address"), self._let(f"{held}.nbytes")
        elif isinstance(value, np.ndarray) and _word_at(id(value) + _ADDRESS_OFFSET).value == use.view.address:
            flags = "carray" if use.writes else "c_contiguous"
            self._require(f"{held}.dtype is {self.name(value.dtype)}", f"{held}.flags.{flags}")
            if use.is_raw and not use.writes:
                raise _Unsupported
            address, size = self._let(f"word_at(id({held}) + {_ADDRESS_OFFSET}).value"), self._let(f"{held}.nbytes")
        elif is_tensor(value) and type(value).__module__.startswith("torch"):
            place = (
                f"{held}.is_cpu" if value.is_cpu else f"{held}.is_cuda and {held}.get_device() == {value.get_device()}"
            )
            self._require(
                f"{held}.dtype is {self.name(value.dtype)}", place, f"{held}.is_contiguous()", f"not {held}.is_neg()"
            )
            address, size = self._let(f"{held}.data_ptr()"), self._let(f"{held}.nbytes")
            self._require(address)
            self._card_tensors |= value.is_cuda
            self._written_tensors += [held] * use.writes
        else:
            raise _Unsupported
        self._require(f"not {address} % {layout.align}", f"{size} <= {MOST_ELEMENTS * layout.size}")
        self._spans.append((address, size))
        self._values.append(address)
        if described.rank == 2:
            shape = self._let(f"{held}.shape")
            self._require(f"len({shape}) == 2")
            self._values += [f"{shape}[0]", f"{shape}[1]"]
        elif described.rank:
            if use.is_captured:  # Its rank decides its type.
                self._require(f"{held}.ndim < 2")
            self._values.append(f"{size} // {layout.size}")

    def source(self, given: int) -> str:
        launch, kernel = self._launch, self._launch.kernel
        for (use, (first, size)), (other, (second, other_size)) in combinations(
            zip(launch.uses, self._spans, strict=True), 2
        ):
            if may_not_overlap(use, other):
                self._require(f"({first} + {size} <= {second} or {second} + {other_size} <= {first})")
        self._require(*(f"{name!r} in config.keeps_to" for name in kernel.requirements), "True")
        if kernel.max_threads:
            self._require(f"config.threads <= {kernel.max_threads}")
        self._choose_stream()
        faults, checks, waits = self.name(launch.context.faults), self.name(kernel.checks), launch.must_be_waited_for
        if waits:
            self._lines.append(f"record = {faults}.spare.pop()")
        else:
            self._lines.append(f"record = {faults}.watched[handle][{kernel.checks.key!r}]")
            self._require("not record.value")
        header = f"config.packed, config.flags | {WAITS * waits}, {kernel.handle}, handle, {launch.context.ordinal}"
        values = ", ".join(
            [header, str(kernel.parameter_bytes), *self._values, *["record.address"] * kernel.checks.takes_record]
        )
        unpack = f"({''.join(f'a{position}, ' for position in range(given))}) = arguments"
        tests = [unpack, *self._lines, f"packed = {self.name(kernel.layout)}.pack({values})"]
        ending = [f"{faults}.settle(record, {checks})", f"if {faults}.watched: {faults}.check(handle)"]
        return "\n    ".join(
            [
                "def shortcut(config, stream, arguments):",
                "record = None",
                "try:",
                *(f"    {line}" for line in tests),
                "except MISMATCHES:",
                *([f"    if record is not None: {faults}.spare.append(record)"] if waits else []),
                "    return False",
                *(f"mark_written({held})" for held in self._written_tensors),
                f"if status := send(packed): raise launch_error(status, {self.name(kernel)}, config)",
                *(ending if waits else []),
                "return True",
            ]
        )

    def _choose_stream(self) -> None:
        context, places = self._launch.context, [use.view for use in self._launch.uses if use.view.stream]
        held = self.name(context)
        if self._card_tensors:
            self._require("stream is None")
            native = self._let(f"{self.name(torch_stream_finder())}({context.index})")
            self._lines.append(f"handle = {native} and by_native_handle[{held}, {native}].handle")
            if not all(view.is_foreign for view in places):
                self._require("not handle")
            return
        self._lines.append("handle = 0 if stream is None else stream.handle")
        unnamed = "True" if places else f"current_context() is {held}"
        self._require(f"({unnamed} if stream is None else stream.context is {held} and not stream.is_borrowed)")


_word_at = ctypes.c_uint64.from_address
_HELPERS: dict[str, Any] = {
    "MISMATCHES": (LookupError, ValueError, AttributeError, TypeError, OverflowError, RuntimeError, struct.error),
    "by_native_handle": by_native_handle,
    "current_context": Context.current,
    "default_values": default_values,
    "float_bits": float_bits,
    "launch_error": launch_error,
    "mark_written": mark_written,
    "word_at": _word_at,
}
