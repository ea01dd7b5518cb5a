"""What an atomic operation leaves in memory, for everything that builds one from a compare-and-swap."""

from __future__ import annotations

from heddle.ir.builder import Builder
from heddle.ir.nodes import Value


def updated(builder: Builder, operation: str, old: Value, operand: Value) -> Value:
    match operation:
        case "exchange":
            return operand
        case "increment":
            return builder.op("select", builder.compare("uge", old, operand), 0, builder.op("add", old, 1))
        case "decrement":
            below = builder.op("sub", old, 1)
            return builder.op("select", builder.compare("uge", below, operand), operand, below)
    return builder.op(operation, old, operand)
