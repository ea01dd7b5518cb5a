"""The warpgroup's matrix product."""

from __future__ import annotations

from heddle.ir.types import results
from heddle.layout.fragments import WGMMA
from heddle.llvm.call_site import unpack
from heddle.llvm.inline_ptx.families.matrices import FACTORS, SUMS, read_fragment, register_type, registers, spelling
from heddle.llvm.inline_ptx.instruction import Instruction
from heddle.llvm.inline_ptx.syntax import Operand
from heddle.llvm.inline_ptx.table import performs
from heddle.llvm.inline_ptx.types import B64, PRED, PtxType

_SHAPES = "|".join({form.partition(".")[0] for form in WGMMA})


def _switch(ptx: Instruction, operand: Operand, off: int, on: int) -> bool:
    if operand not in (off, on):
        raise ptx.fault(f"expected the constant {off} or {on} after the descriptors")
    return operand == on


@performs(f"wgmma satfinite? {_SHAPES} {SUMS} {FACTORS} {FACTORS} mma_async sync aligned")
def _multiply(ptx: Instruction, saturate: str, *words: PtxType | str) -> None:
    form = ".".join(map(spelling, words[:4]))
    wgmma = WGMMA.get(form)
    if wgmma is None or (saturate and wgmma.d_type != "s32"):
        raise ptx.unsupported()
    a_in_registers = len(ptx.elements(ptx.operands(4, 8)[1])) > 1
    scales = 0 if wgmma.d_type == "s32" else 2
    transposes = ("transpose_a", "transpose_b")[a_in_registers:] if wgmma.a.bits == 16 else ()
    d, a, b, accumulates, *switches = ptx.operands(4 + scales + len(transposes))
    flags = {name: _switch(ptx, operand, 0, 1) for name, operand in zip(transposes, switches[scales:], strict=True)}
    flags["negate"] = sum(_switch(ptx, operand, 1, -1) for operand in switches[:scales]) == 1
    flags["saturate"] = bool(saturate)
    factor = read_fragment(ptx, a, wgmma.a) if a_in_registers else [ptx.read(a, B64)]
    operands = [ptx.read(accumulates, PRED), ptx.read(b, B64), *factor, *read_fragment(ptx, d, wgmma.d)]
    type = results((register_type(wgmma.d).ir,) * wgmma.d.registers)
    sums = ptx.builder.op("wgmma", *operands, type=type, form=form, **{name: True for name in flags if flags[name]})
    for register, value in zip(registers(ptx, d, wgmma.d.registers), unpack(ptx.builder, sums), strict=True):
        ptx.write(register, value)


@performs("wgmma fence|commit_group sync aligned")
def _order(ptx: Instruction, action: str, *_: str) -> None:
    ptx.operands(0)
    ptx.builder.op("fence_products" if action == "fence" else "commit_products")


@performs("wgmma wait_group sync aligned")
def _wait(ptx: Instruction, *_: str) -> None:
    ptx.builder.op("wait_products", pending=ptx.constant(ptx.operands(1)[0]))
