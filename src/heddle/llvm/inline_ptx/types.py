"""PTX's types, and how the packed ones come apart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Value, is_op, unsigned
from heddle.ir.types import Type, floating, integer


@dataclass(frozen=True)
class PtxType:
    kind: str
    """The letters of the name: `b`, `u`, `s`, `f`, `bf` or `pred`."""
    element_bits: int
    count: int = 1

    @property
    def bits(self) -> int:
        return self.element_bits * self.count

    @property
    def element(self) -> PtxType:
        return PtxType(self.kind, self.element_bits)

    @property
    def doubled(self) -> PtxType:
        return PtxType(self.kind, 2 * self.bits)

    @property
    def is_signed(self) -> bool:
        return self.kind == "s"

    @property
    def is_float(self) -> bool:
        return self.kind in ("f", "bf")

    @property
    def is_half(self) -> bool:
        return self.is_float and self.element_bits == 16

    @property
    def sign(self) -> str:
        """The letter that starts the name of an op that depends on the sign."""
        return "s" if self.is_signed else "u"

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest integer."""
        least = -(1 << self.bits - 1) if self.is_signed else 0
        return least, least + (1 << self.bits) - 1

    @property
    def ir(self) -> Type:
        """Halves and packed values travel as bits, since few targets compute with them."""
        is_native = self.is_float and self.count == 1 and not self.is_half
        return floating(self.bits) if is_native else integer(self.bits)


TYPES = {f"{kind}{bits}": PtxType(kind, bits) for kind in "bus" for bits in (8, 16, 32, 64)}
TYPES |= {f"f{bits}": PtxType("f", bits) for bits in (16, 32, 64)}
TYPES |= {f"{kind}16x2": PtxType(kind, 16, 2) for kind in ("u", "s", "f", "bf")}
TYPES |= {
    "pred": PtxType("pred", 1),
    "b128": PtxType("b", 128),
    "bf16": PtxType("bf", 16),
    "f32x2": PtxType("f", 32, 2),
}
PRED, U32, S32, B64 = TYPES["pred"], TYPES["u32"], TYPES["s32"], TYPES["b64"]

# Sets of types, as a form spells them
BITS = "b16|b32|b64"
SIGNED = "s16|s32|s64"
INTEGERS = f"u16|u32|u64|{SIGNED}"
WORDS = "u32|u64|s32|s64"
FLOATS = "f32|f64"
HALVES = "f16|f16x2|bf16|bf16x2"


def convert_bits(builder: Builder, value: Value, type: Type, signed: bool = False) -> Value:
    """The bits of `value`, cut or extended to fill `type`."""
    if value.type.bits != type.bits:
        value = builder.resize(builder.bitcast(value, integer(value.type.bits)), integer(type.bits), signed)
    return builder.bitcast(value, type)


def split(builder: Builder, value: Value, part: Type) -> list[Value]:
    """The parts of a value, lowest first."""
    if value.type is part:
        return [value]
    if (halves := _joined_halves(value)) and halves[0].type is part:
        return halves
    bits = builder.bitcast(value, integer(value.type.bits))
    starts = range(0, value.type.bits, part.bits)
    return [convert_bits(builder, builder.op("lshr", bits, start), part) for start in starts]


def _joined_halves(value: Value) -> list[Value] | None:
    """What `join`, or LLVM, made the value of. A chain of instructions on pairs then never packs them."""
    whole, width = is_op(value, "or", "add"), value.type.bits // 2
    for first, second in (whole.args, whole.args[::-1]) if whole else ():
        shifted = is_op(second, "shl")
        high = is_op(shifted.args[0], "zext") if shifted and unsigned(shifted.args[1]) == width else None
        low = is_op(first, "zext")
        if low and high and low.args[0].type is high.args[0].type is integer(width):
            return [low.args[0], high.args[0]]
    return None


def join(builder: Builder, parts: Sequence[Value]) -> Value:
    if len(parts) == 1:
        return parts[0]
    width = parts[0].type.bits
    whole: Value = Const(integer(width * len(parts)), 0)
    for index, part in enumerate(parts):
        placed = builder.op("shl", convert_bits(builder, part, whole.type), index * width)
        whole = builder.op("or", whole, placed)
    return whole


def clamp(builder: Builder, value: Value, type: PtxType, signed: bool = True) -> Value:
    """Brings an integer into the range of `type`, keeping its width."""
    least, greatest = type.limits
    own_least, own_greatest = PtxType("s" if signed else "u", value.type.bits).limits
    if least > own_least:
        value = builder.op("smax", value, least)
    if greatest < own_greatest:
        value = builder.op("smin" if signed else "umin", value, greatest)
    return value
