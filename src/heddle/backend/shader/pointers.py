"""Replaces pointers by integers, and each access by one of a known space.

A pointer has three parts: the address that the program sees, the device's own address, and an offset in shared or
local memory. Indexing steps all three, and whichever are not used die. So a global pointer is translated once, where
it first appears, and a shared one is 32 bits. One that may point to several spaces is told apart by the high word
of its address. A pointer from memory can be shared or local only if the kernel lets such an address out.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from heddle.backend.shader import abi, accesses
from heddle.backend.shader.launch import launch_address, launch_bytes, state_address
from heddle.backend.shader.parts import Parts, Representation
from heddle.backend.shader.variables import ModuleMemory
from heddle.fatbin import lay_out_parameters
from heddle.ir.builder import Builder, at_start
from heddle.ir.nodes import Const, Function, Instr, Param, Undef, Value, Variable
from heddle.ir.types import I1, I32, I64, PTR, VOID, Type
from heddle.passes.pointers import strip_constant_offsets

_WINDOWS = {"shared": abi.SHARED_WINDOW, "local": abi.LOCAL_WINDOW}
_PASSES_ON = ("offset", "phi", "select")
_NULL, _ANY = "null", "any"


def lower_pointers(function: Function, memory: ModuleMemory, offsets: Mapping[Value, int]) -> None:
    """`offsets` places its allocas and shared variables. A kernel loses its parameters."""
    pointers = _Pointers(function, offsets)
    operands = (arg for instr in function.instructions() for arg in instr.args)
    variables = dict.fromkeys(arg for arg in operands if isinstance(arg, Variable))
    with at_start(function) as builder:
        given: dict[Value, Value] = {v: Parts(PTR, pointers.of_variable(builder, v, memory)) for v in variables}
        if function.is_kernel:
            given.update((param, pointers.of_parameter(builder, param)) for param in function.params)
            function.params = []
    pointers.apply(function, given)


class _Pointers(Representation):
    def __init__(self, function: Function, offsets: Mapping[Value, int]) -> None:
        self._offsets = offsets
        params = function.params if function.is_kernel else []
        places = lay_out_parameters((p.size, p.align) if p.size else (p.type.size, p.type.size) for p in params)
        self._places = {param: place.offset for param, place in zip(params, places, strict=True)}
        self._arguments = {i: at for i in function.instructions() if (at := self._argument_place(i)) is not None}
        self._spaces = _find_spaces(function, self._arguments)

    def types(self, type: Type) -> Sequence[Type] | None:
        return (I64, I64, I32) if type is PTR else None

    def constant(self, constant: Const) -> Sequence[Value]:
        return [Const(type, constant.bits) for type in (I64, I64, I32)]

    def of_variable(self, builder: Builder, variable: Variable, memory: ModuleMemory) -> Sequence[Value]:
        if variable.space == "shared":
            return self._in_window("shared", variable)
        segment, offset = memory.places[variable]
        start = _from_address(builder, launch_address(builder, "variables"))
        if segment:
            start = _from_address(builder, accesses.read(builder, "global", start[1], I64, pure=True))
        return [builder.op("add", part, offset) for part in start]

    def of_parameter(self, builder: Builder, param: Param) -> Value:
        if param.size:
            return Parts(PTR, _in_parameters(builder, self._places[param]))
        value = _argument(builder, self._places[param], I64 if param.type is PTR else param.type)
        return Parts(PTR, _from_address(builder, value)) if param.type is PTR else value

    def lower(self, builder: Builder, instr: Instr) -> Sequence[Value] | Value | None:
        if instr.op == "call" or all(value.type is not PTR for value in (instr, *instr.args)):
            return None
        args = [self.parts(arg) for arg in instr.args]
        match instr.op:
            case "alloca":
                return self._in_window("local", instr)
            case "offset":
                steps = (builder.resize(instr.args[1], part.type, signed=True) for part in args[0])
                scaled = [builder.op("mul", step, instr.attrs["scale"]) for step in steps]
                return [builder.op("add", *pair) for pair in zip(args[0], scaled, strict=True)]
            case "inttoptr":
                return _from_address(builder, builder.resize(instr.args[0], I64))
            case "ptrtoint":
                return builder.resize(args[0][0], instr.type)
            case "shared_offset":
                return args[0][2]
            case "shared_pointer":
                address = builder.op("add", builder.resize(instr.args[0], I64, signed=True), _window("shared"))
                return address, address, instr.args[0]
            case "icmp" if self._spaces[instr] in ({"shared"}, {"local"}):
                return builder.compare(instr.attrs["predicate"].replace("u", "s"), args[0][2], args[1][2])
            case "icmp":
                return builder.like(instr, [each[0] for each in args])
            case "in_space":
                return self._test(builder, instr, args[0][0])
        result = self._access(builder, instr, args[0], [each[0] for each in args[1:]])
        return _from_address(builder, result) if instr.type is PTR else result

    def _argument_place(self, instr: Instr) -> int | None:
        if instr.op != "load" or "pure" not in instr.attrs:
            return None
        base, at = strip_constant_offsets(instr.args[0])
        return self._places[base] + at if isinstance(base, Param) and base.size else None

    def _in_window(self, space: str, value: Value) -> Sequence[Value]:
        return self.constant(Const(PTR, _window(space) + self._offsets[value]))

    def _test(self, builder: Builder, instr: Instr, address: Value) -> Value:
        """At run time, constant memory cannot be told from global memory."""
        space, possible = instr.attrs["space"].replace("cluster", "shared"), self._spaces[instr]
        if space not in possible or len(possible) == 1:
            return Const(I1, possible == {space})
        if space in _WINDOWS:
            return _is_in(builder, address, space)
        return builder.invert(builder.op("or", *(_is_in(builder, address, other) for other in _WINDOWS)))

    def _access(self, builder: Builder, instr: Instr, pointer: Sequence[Value], values: Sequence[Value]) -> Value:
        type = I64 if instr.type is PTR else instr.type
        if instr in self._arguments:
            return _argument(builder, self._arguments[instr], type)

        def access(space: str) -> list[Value]:
            address, attrs = pointer[1 if space == "global" else 2], _attributes(instr, space)
            if instr.op == "load":
                return [accesses.read(builder, space, address, type, **attrs)]
            if instr.op == "store":
                accesses.write(builder, space, address, values[0], **attrs)
                return []
            return [accesses.update(builder, space, instr.attrs.get("operation", "cas"), address, *values[::-1])]

        possible = {"global" if space == "constant" else space for space in self._spaces[instr] - {_NULL}}
        if instr.op in ("atomic", "cas"):  # PTX has none on local memory.
            possible.discard("local")
        result = _in_each_space(builder, pointer[0], sorted(possible or {"global"}, reverse=True), access)
        return instr if type is VOID else result[0]


def _attributes(access: Instr, space: str) -> dict[str, Any]:
    attrs = {"align": access.attrs.get("align", 0)}
    return attrs | {"volatile": True} if access.is_ordered and space != "local" else attrs


def _in_each_space(
    builder: Builder, address: Value, spaces: Sequence[str], access: Callable[[str], list[Value]]
) -> Sequence[Value]:
    first, *rest = spaces
    if not rest:
        return access(first)
    return builder.either(
        _is_in(builder, address, first), lambda: access(first), lambda: _in_each_space(builder, address, rest, access)
    )


def _window(space: str) -> int:
    return _WINDOWS[space] << abi.WINDOW_BITS


def _window_of(builder: Builder, address: Value) -> Value:
    return builder.resize(builder.op("lshr", address, abi.WINDOW_BITS), I32)


def _is_in(builder: Builder, address: Value, space: str) -> Value:
    return builder.compare("eq", _window_of(builder, address), _WINDOWS[space])


def _from_address(builder: Builder, address: Value) -> Sequence[Value]:
    row = builder.op("mul", builder.op("and", _window_of(builder, address), abi.WINDOWS - 1), I64.size)
    place = builder.op("add", state_address(builder, "distances"), builder.resize(row, I64))
    distance = accesses.read(builder, "global", place, I64, pure=True)
    return address, builder.op("add", address, distance), builder.resize(address, I32)


def _in_parameters(builder: Builder, at: int) -> Sequence[Value]:
    return [builder.op("add", part, at) for part in _from_address(builder, launch_address(builder, "memory"))]


def _argument(builder: Builder, at: int, type: Type) -> Value:
    if abi.LAUNCH["parameters"] + at + type.size <= abi.LAUNCH_BYTES:
        return launch_bytes(builder, abi.LAUNCH["parameters"] + at, type)
    return accesses.read(builder, "global", _in_parameters(builder, at)[1], type, min(at & -at, 16), pure=True)


def _find_spaces(function: Function, arguments: Mapping[Instr, int]) -> dict[Instr, frozenset[str]]:
    """For each op that takes pointers, where the first may point; for a comparison, where either may."""
    derived = [instr for instr in function.instructions() if instr.type is PTR and instr.op in _PASSES_ON]
    found: dict[Value, frozenset[str]] = dict.fromkeys(derived, frozenset())

    def spaces(*values: Value) -> frozenset[str]:
        pointers = (value for value in values if value.type is PTR and not isinstance(value, Undef))
        return frozenset(s for p in pointers for s in (found[p] if p in found else [_root_space(p, arguments)]))

    changed = True
    while changed:
        before = dict(found)
        for instr in derived:
            found[instr] = spaces(*instr.args)
        changed = before != found
    users = [
        instr for instr in function.instructions() if instr not in found and any(a.type is PTR for a in instr.args)
    ]
    escaped = spaces(*(arg for instr in users for arg in instr.args[instr.op != "ptrtoint" :] if instr.op != "icmp"))
    anywhere = escaped & _WINDOWS.keys() | {"global"}
    taken = {instr: spaces(*instr.args[: 2 if instr.op == "icmp" else 1]) for instr in users}
    return {instr: each - {_ANY} | anywhere if _ANY in each else each for instr, each in taken.items()}


def _root_space(root: Value, arguments: Mapping[Instr, int]) -> str:
    if isinstance(root, Variable):
        return root.space
    if not isinstance(root, Instr):
        return _NULL if isinstance(root, Const) else "global"
    return "global" if root in arguments else {"alloca": "local", "shared_pointer": "shared"}.get(root.op, _ANY)
