"""Lets a block whose shared memory is too large for the device keep it in a pool of global memory instead."""

from __future__ import annotations

from heddle.backend.shader.abi import Feature
from heddle.backend.shader.launch import constant, launch_address
from heddle.backend.shader.routines import Routines, by_feature
from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Function, Instr, Value
from heddle.ir.types import I64


def allow_spilling(function: Function, routines: Routines) -> None:
    """Each access becomes a call, so that the choice is written once for each kind of access."""

    def lower(builder: Builder, instr: Instr) -> Value | None:
        if instr.op not in ("read", "write", "update") or instr.attrs["space"] != "shared":
            return None

        moved = instr.args[1].type if instr.op == "write" else instr.type
        size = instr.attrs.get("bytes", moved.size)
        attrs = instr.attrs if instr.op == "update" else instr.attrs | {"align": size}

        def body(inner: Builder, offset: Value, *values: Value) -> Value | None:
            def access(space: str, address: Value) -> Value:
                return inner.op(instr.op, address, *values, type=instr.type, **(attrs | {"space": space}))

            return by_feature(
                inner,
                Feature.SPILLED,
                lambda: access("global", _pool_address(inner, offset)),
                lambda: access("shared", offset),
            )

        action = instr.attrs.get("operation", instr.op) + ".volatile" * ("volatile" in instr.attrs)
        name = f"shared.{action}.{moved if size == moved.size else f'i{8 * size}'}"
        return routines.call(builder, name, instr.type, instr.args, body, spills=True)

    if "spills" not in function.attrs:
        rewrite(function, lower)


def _pool_address(builder: Builder, offset: Value) -> Value:
    group, size = (builder.resize(each, I64) for each in (builder.special("group.x"), constant(builder, "block_bytes")))
    start = builder.op("add", launch_address(builder, "scratch"), builder.op("mul", group, size))
    return builder.op("add", start, builder.resize(offset, I64))
