"""Uses the processor's reciprocal square root estimate where the device library allows an approximation.

AVX-512's estimate has 14 bits, and is the same on scalars and vectors, so both engines still agree. One Newton
step takes it to within 2 ulp, in a third of the time of a root and a division.
"""

from __future__ import annotations

from heddle.backend.cpu.target import CpuTarget
from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Const, Function, Instr, Module, Value, is_op
from heddle.ir.types import F32, I8, I16


def use_estimates(function: Function, module: Module, target: CpuTarget) -> None:
    def refine(builder: Builder, instr: Instr) -> Value | None:
        if not _is_reciprocal_root(instr) or not (root := is_op(instr.args[1], "sqrt")):
            return None
        x, type = root.args[0], instr.type
        guess = _estimate(builder, module, x)
        error = builder.op("fma", builder.op("fneg", builder.op("fmul", x, guess)), guess, Const.of_float(type, 1))
        better = builder.op("fma", builder.op("fmul", guess, Const.of_float(type, 0.5)), error, guess)
        # For zero and infinity the estimate is exact, and the step gives NaN.
        return builder.op("select", builder.op("fcmp", error, error, predicate="uno"), guess, better)

    if target.level == "x86-64-v4" and any(map(_is_reciprocal_root, function.instructions())):
        rewrite(function, refine)


def _is_reciprocal_root(instr: Instr) -> bool:
    return "approximate" in instr.attrs and instr.type.scalar is F32 and instr.args[0] == Const.of_float(instr.type, 1)


def _estimate(builder: Builder, module: Module, x: Value) -> Value:
    width, lanes, mask = (512, 16, I16) if x.type.lanes else (128, 4, I8)
    type = F32.vector(lanes)
    intrinsic = module.declare(f"llvm.x86.avx512.rsqrt14.ps.{width}", [type, type, mask], type, pure=True)
    if not x.type.lanes:
        return builder.extract(builder.call(intrinsic, builder.splat(x, lanes), 0, -1), 0)
    parts = (builder.permute(x, range(first, first + lanes)) for first in range(0, x.type.lanes, lanes))
    return builder.concatenate([builder.call(intrinsic, part, 0, -1) for part in parts])
