"""What a shuffle's operands mean, for everything that lowers one (PTX manual, `shfl.sync`)."""

from __future__ import annotations

from heddle.ir.builder import Builder
from heddle.ir.nodes import Value


def shuffle_source(builder: Builder, mode: str, lane: Value, amount: Value, control: Value) -> tuple[Value, Value]:
    """The lane that `lane` reads, and whether that was in range rather than `lane` itself."""
    amount = builder.op("and", amount, 31)
    segment = builder.op("and", builder.op("lshr", control, 8), 31)
    within = builder.op("xor", segment, 31)
    first = builder.op("and", lane, segment)
    bound = builder.op("or", first, builder.op("and", control, within))
    if mode == "idx":
        source = builder.op("or", first, builder.op("and", amount, within))
    else:
        source = builder.op({"up": "sub", "down": "add", "bfly": "xor"}[mode], lane, amount)
    in_range = builder.compare("sge" if mode == "up" else "sle", source, bound)
    return builder.op("select", in_range, source, lane), in_range
