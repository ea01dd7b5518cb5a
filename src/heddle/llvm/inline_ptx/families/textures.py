"""Texture and surface instructions on objects, as calls of the device library's sampler."""

from __future__ import annotations

from collections.abc import Sequence

from heddle.ir.builder import Operand as IrOperand
from heddle.ir.nodes import Const, Value
from heddle.ir.types import I32
from heddle.llvm.call_site import unpack
from heddle.llvm.inline_ptx.instruction import Instruction
from heddle.llvm.inline_ptx.syntax import Address, Operand, Pair
from heddle.llvm.inline_ptx.table import performs
from heddle.llvm.inline_ptx.types import U32, PtxType, join, split

_DIMENSIONS = {"1d": 1, "2d": 2, "3d": 3, "a1d": 1, "a2d": 2, "cube": 3, "acube": 3}
_BOUNDARY_MODES = ("zero", "clamp", "trap")  # in the order of cudaSurfaceBoundaryMode
_SURFACE = f"b 1d|2d|3d|a1d|a2d ca|cg|cs|cv|wb|wt? v2|v4? b8|b16|b32|b64 {'|'.join(_BOUNDARY_MODES)}"


def _padded(ptx: Instruction, elements: Sequence[Operand], geometry: str, type: PtxType) -> list[Value]:
    """Three coordinates, with zero for those that the geometry lacks."""
    count = _DIMENSIONS[geometry]
    if len(elements) < count:
        raise ptx.fault(f"too few coordinates for `.{geometry}`")
    return [*(ptx.read(element, type) for element in elements[:count]), *[Const(type.ir, 0)] * (3 - count)]


def _place(ptx: Instruction, operand: Operand, geometry: str, type: PtxType) -> tuple[Value, list[Value], Value]:
    """The object, the coordinates and the layer in `[object, {layer, x, y}]`."""
    if not isinstance(operand, Address) or not operand.coordinates:
        raise ptx.fault("expected an object and coordinates, such as `[%1, {%2, %3}]`")
    if len(operand.coordinates) > 1:
        raise ptx.unsupported("with a separate sampler")
    elements, is_layered = ptx.elements(operand.coordinates[0]), geometry.startswith("a")
    coordinates = _padded(ptx, elements[is_layered:], geometry, type)
    layer = ptx.read(elements[0], U32) if is_layered else Const(I32, 0)
    return ptx.pointer(operand.base, "global"), coordinates, layer


def _fetch(ptx: Instruction, function: str, type: PtxType, texture: Value, *arguments: IrOperand) -> None:
    if isinstance(ptx.destination, Pair):
        raise ptx.unsupported("with a residency predicate")
    words = ptx.library(f"texture_{function}", texture, 4, int(type.ir.is_float), *arguments)
    for target, word in zip(ptx.vector(ptx.destination, "v4"), unpack(ptx.builder, words), strict=True):
        ptx.write(target, word)


@performs("tex 1d v4 u32|s32|f32 s32")
def _element(ptx: Instruction, geometry: str, _: str, type: PtxType, index: PtxType) -> None:
    texture, coordinates, _layer = _place(ptx, ptx.operands(2)[1], geometry, index)
    _fetch(ptx, "element", type, texture, coordinates[0])


@performs(f"tex base|level|grad? {'|'.join(_DIMENSIONS)} v4 u32|s32|f32 f32")
def _sample(ptx: Instruction, levels: str, geometry: str, _: str, type: PtxType, real: PtxType) -> None:
    count = {"level": 3, "grad": 4}.get(levels, 2)
    operands = ptx.operands(count, count + 2)
    if len(operands) > count:
        raise ptx.unsupported("with an offset or a depth to compare")
    texture, coordinates, layer = _place(ptx, operands[1], geometry, real)
    if levels == "grad":
        slopes = [value for slope in operands[2:] for value in _padded(ptx, ptx.elements(slope), geometry, real)]
        _fetch(ptx, f"{geometry}_gradient", type, texture, *coordinates, layer, *slopes)
    elif levels == "level":
        _fetch(ptx, f"{geometry}_level", type, texture, *coordinates, layer, ptx.read(operands[2], real))
    else:
        _fetch(ptx, geometry, type, texture, *coordinates, layer)


@performs("tld4 r|g|b|a 2d v4 u32|s32|f32 f32")
def _gather(ptx: Instruction, channel: str, geometry: str, _: str, type: PtxType, real: PtxType) -> None:
    texture, coordinates, _layer = _place(ptx, ptx.operands(2)[1], geometry, real)
    _fetch(ptx, "gather", type, texture, *coordinates[:2], "rgba".index(channel))


def _access(ptx: Instruction, operand: Operand, geometry: str, bits: int, mode: str) -> list[IrOperand]:
    """The arguments that the library's reads and writes share."""
    if bits > 128:
        raise ptx.fault("a surface moves at most 16 bytes")
    surface, (x, y, z), layer = _place(ptx, operand, geometry, U32)
    return [surface, bits // 8, _BOUNDARY_MODES.index(mode), x, y, layer if geometry.startswith("a") else z]


@performs(f"suld {_SURFACE}")
def _load(ptx: Instruction, _: str, geometry: str, _cache: str, vector: str, type: PtxType, mode: str) -> None:
    targets = ptx.vector(ptx.operands(2)[0], vector)
    access = _access(ptx, ptx.operands(2)[1], geometry, type.bits * len(targets), mode)
    words = unpack(ptx.builder, ptx.library(f"surface_read_{geometry}", *access))
    longs = (join(ptx.builder, words[:2]), join(ptx.builder, words[2:]))
    values = [value for long in longs for value in split(ptx.builder, long, type.ir)]
    for target, value in zip(targets, values, strict=False):
        ptx.write(target, value, extend_as=type)


@performs(f"sust {_SURFACE}")
def _store(ptx: Instruction, _: str, geometry: str, _cache: str, vector: str, type: PtxType, mode: str) -> None:
    place, data = ptx.operands(2)
    values = [ptx.read(source, type, relaxed=True) for source in ptx.vector(data, vector)]
    access = _access(ptx, place, geometry, type.bits * len(values), mode)
    values += [Const(type.ir, 0)] * (128 // type.bits - len(values))
    half = len(values) // 2
    longs = (join(ptx.builder, values[:half]), join(ptx.builder, values[half:]))
    ptx.library(f"surface_write_{geometry}", *access, *(w for long in longs for w in split(ptx.builder, long, I32)))
