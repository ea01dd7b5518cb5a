"""Which of the library's GEMMs does what a recovered kernel does."""

from __future__ import annotations

from dataclasses import replace

from heddle.compiler.options import SHADER_TARGETS, DeviceOptions
from heddle.ir import types
from heddle.ir.nodes import Module
from heddle.ir.types import Type, integer
from heddle.language.scalars import BF16, E4M3, E5M2, F16, F32, F64, I8, U8, U16, U32, U64, Scalar
from heddle.library.matmul.plan import Kind, Linked, gemm_operation
from heddle.library.operation import BuiltOperation
from heddle.llvm.writer import write_module
from heddle.recovery.claim import SUM_TYPES
from heddle.recovery.polynomials import Poly, known
from heddle.recovery.recover import Gemm
from heddle.recovery.tiling import Matrix
from heddle.toolkit.gemms.functions import add_function

_FACTORS = {"f16": F16, "bf16": BF16, "tf32": F32, "f64": F64, "s8": I8, "u8": U8, "e4m3": E4M3, "e5m2": E5M2}
_BITS = {1: U8, 2: U16, 4: U32, 8: U64}
_FLOATS = {F16: types.F16, BF16: types.BF16, F32: types.F32, F64: types.F64}
# Each takes a second or two to compile, and the others gain little on sizes that are multiples of a kernel's own tile.
_HOPPER_TILES = ((128, 256, 2), (128, 128, 1), (64, 64, 1))


class Retargeting:
    """The library's output has dense rows, so one with dense columns is made as the product of the transposes."""

    def __init__(self, gemm: Gemm, options: DeviceOptions) -> None:
        self.gemm, self._options = gemm, options
        a, b, out, *addends = gemm.tiling.matrices
        self.is_transposed = out.column_step != known(out.size)
        self._conversions = gemm.claim.conversions[:: -1 if self.is_transposed else 1]
        self.matrices = (
            [_transposed(each) for each in (b, a, out, *addends)] if self.is_transposed else [a, b, out, *addends]
        )
        self._element = _FACTORS[gemm.claim.types[0]]
        self.on_cpu = "cpu" in options.targets
        self.on_hopper = "cuda" in options.targets and self._element is not F64 and out.size <= 4
        self._shaders = tuple(target for target in SHADER_TARGETS if target in options.targets)
        self.on_matrix_units = bool(self._shaders) and Kind(self._element, _BITS[out.size]).suits("tiles")

    def library(self) -> BuiltOperation:
        options = replace(self._options, flush_denormals=False, engine="auto")  # The functions flush by themselves.
        images = (
            ("cpu", replace(options, targets=("cpu",)), self.on_cpu),
            ("hopper", replace(options, targets=("cuda",), architecture=90, specific=True), self.on_hopper),
            ("tiles", replace(options, targets=self._shaders), self.on_matrix_units),
        )
        families = {name: [image] for name, image, is_built in images if is_built}
        a, b, out, *_ = self.matrices
        orders = a.column_step == known(a.size), b.row_step == known(b.size)
        kind = Kind(self._element, _BITS[out.size], *orders, tf32=self._element is F32, linked=self._linked())
        return gemm_operation(kind, families, _HOPPER_TILES).build()

    def _linked(self) -> Linked:
        claim, module, flushes = self.gemm.claim, Module(), self._options.flush_denormals
        _, _, out, *addends = self.matrices
        inputs = {("sum", 0): SUM_TYPES[claim.types[1]]}
        inputs |= {("element", index): integer(8 * addend.size) for index, addend in enumerate(addends)}
        inputs |= {("scalar", index): integer(8 * type.size) for index, (_, type) in enumerate(claim.scalars)}
        add_function(module, "recovered_epilogue", claim.epilogue, inputs, integer(8 * out.size), flushes)

        conversions: list[tuple[str, Scalar] | None] = []
        for name, expression, factor in zip(
            ("recovered_a", "recovered_b"), self._conversions, self.matrices, strict=False
        ):
            if len(expression) > 1:
                stored = {("element", 0): integer(8 * factor.size)}
                add_function(module, name, expression, stored, _ir_type(self._element), flushes)
            conversions.append((name, _BITS[factor.size]) if len(expression) > 1 else None)
        return Linked(
            write_module(module),
            "recovered_epilogue",
            tuple(
                (_BITS[each.size], _elements(each.row_step, each.size), _elements(each.column_step, each.size))
                for each in addends
            ),
            tuple(_BITS[type.size] for _, type in claim.scalars),
            tuple(conversions),
        )


def _transposed(matrix: Matrix) -> Matrix:
    return matrix._replace(row_step=matrix.column_step, column_step=matrix.row_step)


def _ir_type(scalar: Scalar) -> Type:
    return _FLOATS.get(scalar) or integer(scalar.bits)


def _elements(step: Poly, size: int) -> int | None:
    """Only 0 and 1 are compiled in, so that kernels of different sizes share a library."""
    return {known(0): 0, known(size): 1}.get(step)
