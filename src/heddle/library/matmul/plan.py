"""The GEMM's launch plan. It alone chooses kernels and tiles, for Python and for C++."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from heddle.backend.cpu.target import resolve
from heddle.compiler.options import DeviceOptions
from heddle.fatbin.plans import SHADERS_WITH_MATRICES, Op, Operand, Term
from heddle.host.tensor_maps import SWIZZLES, TF32_CODE, type_code
from heddle.language.scalars import BOOL, E4M3, E5M2, F16, F32, F64, I32, I64, U32, Scalar
from heddle.language.types import Type, constant, leaves
from heddle.library.matmul import ampere, cpu, hopper, matrix_units, plain
from heddle.library.matmul.parts import Addend, Factor, Output
from heddle.library.operation import LARGEST_EXTENT, Operation, Passed, mapped, number, pointer

_PTX_NAMES = {"f16": "f16", "bf16": "bf16", "f32": "tf32", "i8": "s8", "u8": "u8", "f8e4m3": "e4m3", "f8e5m2": "e5m2"}
_ALIGNMENT = 16
_HOPPER_SHARED_BYTES, _BARRIER_BYTES, _MOST_STAGES = 227 << 10, 256, 16

HOPPER_TILES = {
    (128, 256, 2): 530,
    (128, 128, 1): 310,
    (128, 64, 1): 230,
    (64, 128, 1): 225,
    (64, 64, 1): 150,
    (64, 32, 1): 115,
}
"""Rows, columns and blocks in a cluster, with about the cycles that a stage takes."""
_HOPPER_TILE_START = 3
"""What a tile costs besides, in stages."""


class Linked(NamedTuple):
    """Scalar functions that stand in for alpha, beta and `epilogue`, and through which the factors are read.

    The plan then takes four more arguments for each addend, and one for each scalar.
    """

    llvm_ir: str
    epilogue: str
    addends: tuple[tuple[Scalar, int | None, int | None], ...]
    """The type of each, and its strides between rows and between columns where those are known."""
    scalars: tuple[Scalar, ...]
    conversions: tuple[tuple[str, Scalar] | None, ...]
    """For each factor, the function's name, and the type that it takes."""


class Kind(NamedTuple):
    """All that a GEMM is compiled for."""

    element: Scalar
    result: Scalar
    a_along_depth: bool = True
    b_along_depth: bool = False
    tf32: bool = False
    epilogue: Type = constant(None)
    coordinates: int = 0
    is_transposed: bool = False
    linked: Linked | None = None

    @property
    def sum_type(self) -> Scalar:
        return I32 if self.element.is_integer else F64 if self.element is F64 else F32

    @property
    def scale_type(self) -> Scalar:
        return F32 if self.element.is_integer and self.result.is_float else self.sum_type

    @property
    def has_tensor_cores(self) -> bool:
        return (self.element.bits < 32 or self.tf32) and self.result.bits <= 32

    def suits(self, family: str) -> bool:
        if family == "tiles":  # Halves hold any fp8 exactly.
            return self.has_tensor_cores and self.element in (F16, E4M3, E5M2)
        return self.has_tensor_cores or family in ("cpu", "plain")


Families = Mapping[str, Sequence[DeviceOptions]]
"""The images that get the kernels of "cpu", "hopper", "ampere", "tiles" and "plain". The plan runs the best."""


class _Matrix(NamedTuple):
    """A factor, as the plan knows it."""

    address: Term
    extent: Term
    leading: Term
    batch_stride: Term
    element: Scalar
    is_along_depth: bool
    conversion: tuple[str, Scalar] | None = None

    def passed(self) -> Factor:
        leading = number(self.leading, I64)
        line, depth = (leading, 1) if self.is_along_depth else (1, leading)
        name, stored = self.conversion or ("", self.element)
        extent, between = number(self.extent, I32), number(self.batch_stride, I64)
        return Factor(
            pointer(self.address, stored), extent, line, depth, between, (name, self.element) if name else None
        )

    def is_aligned(self) -> Term:
        size = self.element.size
        return ((self.address | self.leading * size | self.batch_stride * size) % _ALIGNMENT).equals(0)


def gemm_operation(
    kind: Kind, families: Families, tiles: Sequence[tuple[int, int, int]] = tuple(HOPPER_TILES)
) -> Operation:
    """docs/gemm.md lists its arguments."""
    return _Planner(kind, families, tiles).operation


class _Planner:
    def __init__(self, kind: Kind, families: Families, tiles: Sequence[tuple[int, int, int]]) -> None:
        linked = kind.linked or Linked("", "", (), (), (None, None))
        self.operation = Operation("gemm", linked.llvm_ir)
        self._kind, self._families, self._plan = kind, families, self.operation.plan
        plan = self._plan
        self._record, self._m, self._n, self._k, self._batches = (plan.argument() for _ in range(5))
        a, b, self._c = ([plan.argument() for _ in range(3)] for _ in range(3))
        self._a = _Matrix(a[0], self._m, a[1], a[2], kind.element, kind.a_along_depth, linked.conversions[0])
        self._b = _Matrix(b[0], self._n, b[1], b[2], kind.element, kind.b_along_depth, linked.conversions[1])
        alpha, beta = (number(plan.argument(), kind.scale_type) for _ in range(2))
        epilogue = Passed(kind.epilogue, tuple(plan.argument() for _ in leaves(kind.epilogue)))
        shape = number(self._m, I32), number(self._n, I32), number(self._c[1], I64), number(self._c[2], I64)
        addends = tuple(self._addend(*addend) for addend in linked.addends)
        scalars = tuple(number(plan.argument(), scalar) for scalar in linked.scalars)
        ending = alpha, beta, epilogue, kind.coordinates, kind.is_transposed, linked.epilogue or None, addends, scalars
        self._out = Output(pointer(self._c[0], kind.result), *shape, *ending)
        self._depth, self._multiprocessors = number(self._k, I32), plan.step(Op.MULTIPROCESSORS)

        for extent in (self._m, self._n, self._k, self._batches):
            plan.require(
                ~(extent < 0) & (extent < LARGEST_EXTENT), f"a size is negative, or not below {LARGEST_EXTENT:,}"
            )
        for stride in (*a[1:], *b[1:], *self._c[1:]):
            plan.require(~(stride < 0), "a stride is negative")
        left = (self._m > 0) & (self._n > 0) & (self._batches > 0)
        plan.require(~left | (self._m < 2) | ~(self._c[1] < self._n), "the output's rows overlap")
        _, pitch, between = self._c
        follow = ~(between < (self._m - 1) * pitch + self._n)
        interleave = ~(between < self._n) & ~(pitch < (self._batches - 1) * between + self._n)
        plan.require(~left | (self._batches < 2) | follow | interleave, "the output's batches overlap")
        is_cpu, architecture = plan.step(Op.IS_CPU), plan.step(Op.ARCHITECTURE)
        has_depth = self._k > 0
        choices = {
            "cpu": (is_cpu, self._on_cpu),
            "hopper": (architecture.equals(90) & has_depth, lambda when: self._on_hopper(when, tiles)),
            "ampere": ((architecture > 79) & has_depth, self._on_ampere),
            "tiles": (architecture.equals(SHADERS_WITH_MATRICES) & has_depth, self._on_tiles),
            "plain": (plan.term(1), self._plainly),
        }
        for name, (suits, add) in choices.items():
            if name in families and kind.suits(name):
                add(left & suits)
                left = left & ~suits
        plan.require(~left, "this module has no kernel for this device")

    def _addend(self, element: Scalar, row_stride: int | None, column_stride: int | None) -> Addend:
        address, down, across, between = (self._plan.argument() for _ in range(4))
        strides = (
            number(given, I64) if known is None else known
            for given, known in ((down, row_stride), (across, column_stride))
        )
        return Addend(pointer(address, element), *strides, number(between, I64), column_stride == 1 and row_stride != 0)  # type: ignore[call-arg]

    def _tiles(self, rows: Operand, columns: Operand) -> Term:
        return self._m.pieces(rows) * self._n.pieces(columns) * self._batches

    def _launch(
        self,
        when: Term,
        family: str,
        kernel: Any,
        shape: Any,
        *arguments: object,
        may_start_early: bool = False,
        **attributes: object,
    ) -> None:
        named = {f"nvvm.{name}": value for name, value in attributes.items()}
        self.operation.launch(
            when, self._families[family], kernel, shape, arguments, self._record, named, may_start_early
        )

    def _plainly(self, when: Term) -> None:
        kind, shape = self._kind, (self._tiles(plain.TILE, plain.TILE), plain.THREADS, 0)
        factors = self._a.passed(), self._b.passed(), (kind.a_along_depth, kind.b_along_depth)
        self._launch(when, "plain", plain.plain_gemm, shape, kind.sum_type, *factors, self._depth, self._out)

    def _on_cpu(self, when: Term) -> None:
        kind, workers = self._kind, self._multiprocessors
        vector_bytes, size = resolve(self._families["cpu"][0].cpu).vector_bytes, kind.sum_type.size
        registers_for_sums = 24 if vector_bytes == 64 else 12
        blocking = cpu.Blocking(
            max(registers_for_sums * vector_bytes // (cpu.LANES * size), 1),
            384,
            64 * vector_bytes // size // 4,
            kind.tf32 and kind.linked is not None,
        )
        # The fewest tiles that scratch memory allows, and then enough to give every worker as many, near to square.
        down, across = self._m.pieces(cpu.MOST_ROWS), self._n.pieces(cpu.MOST_COLUMNS)
        for _ in range(8):
            count = down * across * self._batches
            is_uneven = count.rounded_up(workers) * 7 > count * 8
            is_tall, is_worth_it = (
                self._m * across > self._n * down,
                self._m * self._n * self._k // (down * across) > 1 << 19,
            )
            down, across = (
                (is_uneven & is_worth_it & grows).choose(side * 2, side)
                for side, grows in ((down, is_tall), (across, ~is_tall))
            )
        rows, columns = self._m.pieces(down).rounded_up(blocking.rows), self._n.pieces(across).rounded_up(cpu.LANES)
        tiles = self._tiles(rows, columns)
        self._plan.require(~when | (tiles < 2**31), "there are too many tiles")
        blocks = tiles.at_most(workers)
        scratch = pointer(self._plan.scratch(when, blocks * (cpu.scratch_elements(blocking) * size)), kind.sum_type)
        factors = self._a.passed(), self._b.passed(), (kind.a_along_depth, kind.b_along_depth), self._depth
        tiling = (number(rows, I32), number(columns, I32)), number(tiles, U32)
        self._launch(when, "cpu", cpu.cpu_gemm, (blocks, cpu.LANES, 0), blocking, *factors, *tiling, self._out, scratch)

    def _readied(self, when: Term, family: str, matrix: _Matrix, element: Scalar, is_along_depth: bool) -> _Matrix:
        """The factor with that type and order, in aligned lines. It is copied unless it is so already."""
        fits = (matrix.element, matrix.is_along_depth, matrix.conversion) == (element, is_along_depth, None)
        copies = when & ~matrix.is_aligned() if fits else when
        inner, outer = (self._k, matrix.extent) if is_along_depth else (matrix.extent, self._k)
        leading, is_shared = inner.rounded_up(hopper.SPAN // element.size), matrix.batch_stride.equals(0)
        batches = is_shared.choose(1, self._batches)
        address = self._plan.scratch(copies, leading * outer * batches * element.size)
        copy = _Matrix(address, matrix.extent, leading, is_shared.choose(0, leading * outer), element, is_along_depth)
        shape = matrix.extent.pieces(plain.COPY_TILE) * self._k.pieces(plain.COPY_TILE) * batches, plain.THREADS, 0
        orders = matrix.is_along_depth, is_along_depth
        self._launch(copies, family, plain.copy_factor, shape, matrix.passed(), copy.passed(), orders, self._depth)
        chosen = (copies.choose(new, old) for new, old in zip(copy[:4], matrix[:4], strict=True))
        return _Matrix(*chosen, element, is_along_depth)  # type: ignore[arg-type, call-arg]

    def _on_ampere(self, when: Term) -> None:
        kind = self._kind
        element = F16 if kind.element in (E4M3, E5M2) else kind.element  # exact, and sm_80 has no fp8
        a, b = (self._readied(when, "ampere", matrix, element, True).passed() for matrix in (self._a, self._b))
        sums, factors = "s32" if element.is_integer else "f32", _PTX_NAMES[element.name]
        form = f"m16n8k{32 // element.size}.row.col.{sums}.{factors}.{factors}.{sums}"
        shape = self._tiles(ampere.TILE, ampere.TILE), ampere.THREADS, ampere.SHARED_BYTES
        self._launch(when, "ampere", ampere.ampere_gemm, shape, form, kind.sum_type, a, b, self._depth, self._out)

    def _on_tiles(self, when: Term) -> None:
        a, b = (self._readied(when, "tiles", matrix, F16, True).passed() for matrix in (self._a, self._b))
        shape = self._tiles(matrix_units.ROWS, matrix_units.COLUMNS), matrix_units.THREADS, matrix_units.SHARED_BYTES
        self._launch(when, "tiles", matrix_units.tiled_gemm, shape, a, b, self._depth, self._out)

    def _on_hopper(self, when: Term, tiles: Sequence[tuple[int, int, int]]) -> None:
        element = self._kind.element
        # `wgmma` transposes only elements of 16 bits.
        a, b = (
            self._readied(when, "hopper", m, element, m.is_along_depth or element.bits != 16)
            for m in (self._a, self._b)
        )
        widths = range(32 if b.is_along_depth else 64, 129 if element in (E4M3, E5M2) else 257)
        usable = [tile for tile in tiles if tile[1] in widths]
        steps = self._k.pieces(hopper.SPAN // element.size) + _HOPPER_TILE_START
        costs = [
            self._tiles(rows * cluster, columns).pieces(self._clusters(cluster))
            * steps
            * HOPPER_TILES[rows, columns, cluster]
            for rows, columns, cluster in usable
        ]
        least = reduce(Term.at_most, costs)
        for tile, cost in zip(usable, costs, strict=True):
            self._hopper_launch(when & cost.equals(least), a, b, *tile)
            when = when & ~cost.equals(least)

    def _clusters(self, size: int) -> Term:
        return (self._multiprocessors // size).at_least(1)

    def _hopper_launch(self, when: Term, a: _Matrix, b: _Matrix, rows: int, columns: int, cluster: int) -> None:
        kind, name = self._kind, _PTX_NAMES[self._kind.element.name]
        besides, stage_bytes = (
            rows // hopper.WARP_ROWS * 2 * hopper.OUTBOX_BYTES + _BARRIER_BYTES,
            (rows + columns) * hopper.SPAN,
        )
        stages = min((_HOPPER_SHARED_BYTES - besides) // stage_bytes, _MOST_STAGES)
        form = f"m64n{columns}k{32 // kind.element.size}.{'s32' if kind.element.is_integer else 'f32'}.{name}.{name}"
        tiling = hopper.Tiling(rows, columns, cluster, stages, form, kind.sum_type, kind.element in (E4M3, E5M2))
        sources = self._source(when, a, hopper.SLAB_LINES), self._source(when, b, min(columns, hopper.SLAB_LINES))

        # A store writes whole chunks, so the rows must end on one too.
        out = _Matrix(self._c[0], self._m, self._c[1], self._c[2], kind.result, True)
        has_target = out.is_aligned() & (self._n * kind.result.size % _ALIGNMENT).equals(0)
        box = min(hopper.SPAN // kind.result.size, columns), hopper.WARP_ROWS
        target = self._map(when & has_target, out, type_code(kind.result), (self._n, self._m), box)

        tiles = self._tiles(rows * cluster, columns)
        self._plan.require(~when | (tiles < 2**31), "there are too many tiles")
        shape = tiles.at_most(self._clusters(cluster)) * cluster, 128 + 2 * rows, stages * stage_bytes + besides
        arguments = tiling, *sources, self._depth, number(tiles, U32), self._out, target, number(has_target, BOOL)
        attributes = {"minctasm": 1} | ({"cluster_dim": cluster} if cluster > 1 else {})
        self._launch(when, "hopper", hopper.hopper_gemm, shape, *arguments, may_start_early=True, **attributes)

    def _source(self, when: Term, matrix: _Matrix, lines: int) -> hopper.Source:
        depth = hopper.SPAN // matrix.element.size
        # A recovered kernel's tensor cores cut their factors short, as these do; any rounding is in its conversions.
        code = TF32_CODE if matrix.element is F32 and not self._kind.linked else type_code(matrix.element)
        last_line = (matrix.extent - 1) // lines * lines
        last_lines = matrix.extent - last_line if matrix.is_along_depth else self._plan.term(lines)
        if matrix.is_along_depth:
            maps = [self._map(when, matrix, code, (self._k, matrix.extent), (depth, n)) for n in (lines, last_lines)]
        else:
            maps = [self._map(when, matrix, code, (matrix.extent, self._k), (lines, depth))] * 2
        last = number(last_line, I32), number(last_lines * hopper.SPAN, I32)
        return hopper.Source(maps[0], maps[1], *last, matrix.is_along_depth, number(matrix.batch_stride > 0, I32))

    def _map(self, when: Term, matrix: _Matrix, code: int, sizes: tuple[Term, Term], box: tuple[int, Operand]) -> Any:
        size = matrix.element.size
        strides = matrix.leading * size, (matrix.batch_stride * size).at_least(_ALIGNMENT)
        extents = *sizes, (matrix.batch_stride > 0).choose(self._batches, 1)
        swizzle = SWIZZLES.index(box[0] * size)
        return mapped(
            self._plan.tensor_map(when, code, swizzle, matrix.address, extents, strides, (*box, 1)), matrix.element
        )
