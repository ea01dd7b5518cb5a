"""`gemm`, and the same as a file for C++ programs."""

from __future__ import annotations

import inspect
import math
import os
from collections.abc import Callable
from dataclasses import replace
from types import FunctionType as PythonFunction
from typing import Any, NamedTuple

from heddle.compiler.environment import options_from_environment
from heddle.compiler.kernel_keys import spell
from heddle.compiler.options import SHADER_TARGETS, DeviceOptions
from heddle.errors import HeddleError, LaunchError
from heddle.host import dtypes
from heddle.host.arrays import ArrayView
from heddle.host.binding import Binding
from heddle.host.buffer import element_named
from heddle.host.context import Context
from heddle.host.faults import Checks
from heddle.host.launch import choose_context
from heddle.host.modules import LoadedKernel, LoadedModule
from heddle.host.numbers import checked_number, struct_code
from heddle.host.plans import PlanLaunch, loaded_plan
from heddle.host.streams import Stream
from heddle.host.uses import Use, array_named, check_overlaps, spans_meet
from heddle.language.scalars import BF16, E4M3, E5M2, F16, F32, F64, I8, I32, Scalar
from heddle.language.types import Type, constant, leaves
from heddle.library.arguments import NO_SHAPE, listed, new_array, require_writable
from heddle.library.matmul.plan import HOPPER_TILES, Families, Kind, gemm_operation
from heddle.whole_files import write_whole

_RESULTS = {F16: F16, BF16: BF16, F32: F32, F64: F64, I8: I32, E4M3: F32, E5M2: F32}
"""The types of factors, each with its product's usual type."""
_INTEGER_ARGUMENTS = 14
"""The plan's first: the record of faults, four sizes, and three numbers for each matrix."""
_NO_EPILOGUE = constant(None), 0


class Choice(NamedTuple):
    """Narrows the plan's choice, for tests and tuning. The CPU can run every family."""

    family: str
    tiles: tuple[tuple[int, int, int], ...] = tuple(HOPPER_TILES)


_plans: dict[tuple[Context, object, Choice | None], LoadedKernel] = {}


class _Matrix(NamedTuple):
    view: ArrayView
    batches: int | None
    rows: int
    columns: int
    leading: int
    batch_stride: int
    is_by_rows: bool

    def may_meet(self, other: _Matrix) -> bool:
        """Blocks side by side in one array do not: their lines take different parts of each period of addresses."""
        if not spans_meet(self.view.span, other.view.span):
            return False
        strides = (stride * each.view.itemsize for each in (self, other) for stride in each.steps)
        if not (period := math.gcd(*strides)):
            return True
        return not self.line_bytes <= (other.view.address - self.view.address) % period <= period - other.line_bytes

    @property
    def steps(self) -> tuple[int, int]:
        """Between lines and between batches, or 0 where there is only one."""
        return self.leading * ((self.rows if self.is_by_rows else self.columns) > 1), self.batch_stride

    @property
    def line_bytes(self) -> int:
        return (self.columns if self.is_by_rows else self.rows) * self.view.itemsize

    def transposed(self) -> _Matrix:
        return _Matrix(
            self.view, self.batches, self.columns, self.rows, self.leading, self.batch_stride, not self.is_by_rows
        )


def gemm(
    a: Any,
    b: Any,
    out: Any = None,
    *,
    alpha: float = 1,
    beta: float = 0,
    epilogue: Callable[..., float] | None = None,
    out_dtype: Any = None,
    tf32: bool = False,
    transpose_a: bool = False,
    transpose_b: bool = False,
    stream: object = None,
    choice: Choice | None = None,
) -> Any:
    """Makes `out` equal `epilogue(alpha * a @ b + beta * out)`, and returns it.

    The arrays have two axes, or three for a batch. `epilogue` is device code that takes the value, and perhaps its
    row and column, and then perhaps its batch. With `tf32`, float32 factors are rounded to use the tensor cores.
    """
    left, right = _matrix("a", a, transpose_a), _matrix("b", b, transpose_b)
    element, shape = _product_of(left, right)
    place = None if stream is None else Stream.borrow(stream)
    if out is None:
        if checked_number("beta", beta, F64):
            raise LaunchError("`beta` scales the old `out`, but there is none")
        out = new_array(a if left.view.stream or not right.view.stream else b, shape, _result_type(element, out_dtype))
    target = _matrix("out", out, transposed=False)
    result = _result_type(element, target.view.element)
    _check_output(target, shape, out_dtype)

    is_transposed = not target.is_by_rows
    names = ("b", "a") if is_transposed else ("a", "b")
    if is_transposed:
        left, right, target = right.transposed(), left.transposed(), target.transposed()
    binding = Binding()
    binding.values += [target.rows, target.columns, left.columns, shape[0] if len(shape) == 3 else 1]
    for name, matrix in zip((*names, "out"), (left, right, target), strict=True):
        binding.uses.append(Use(name, matrix.view, len(binding.values), writes=name == "out"))
        binding.values += [matrix.view.address, matrix.leading, matrix.batch_stride]
    kind = Kind(element, result, left.is_by_rows, not right.is_by_rows, bool(tf32) and element is F32)
    binding.values += [checked_number("alpha", alpha, kind.scale_type), checked_number("beta", beta, kind.scale_type)]
    if epilogue is not None:
        kind = Kind(*kind[:5], *_described(epilogue, binding), is_transposed)
    for name, factor in zip(names, (left, right), strict=True):
        if factor.may_meet(target):
            raise LaunchError(f"`out` overlaps `{name}`\nnote: pass a copy")
    a_use, b_use, out_use, *captured = binding.uses
    check_overlaps([out_use, *captured])
    check_overlaps([a_use, b_use, *captured])
    plan = _loaded(kind, choose_context(binding.uses, place), choice)
    PlanLaunch(plan, NO_SHAPE, binding.values, binding.uses).run(place)
    return out


def write_gemm(
    path: str | os.PathLike[str],
    dtype: Any,
    out_dtype: Any = None,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    epilogue: Callable[..., float] | None = None,
    tf32: bool = False,
) -> None:
    """Writes a fat binary for every device, with a plan named "gemm". docs/gemm.md lists its arguments."""
    element = element_named(dtype)
    if not isinstance(element, Scalar) or element not in _RESULTS:
        raise HeddleError(f"`gemm` multiplies {listed(_RESULTS)}, not {dtypes.element_name(element)}")
    described = _NO_EPILOGUE if epilogue is None else _described(epilogue, Binding())
    kind = Kind(
        element, _result_type(element, out_dtype), not transpose_a, transpose_b, tf32 and element is F32, *described
    )
    write_whole(path, portable_gemm(kind, options_from_environment("portable")))


def portable_gemm(kind: Kind, options: DeviceOptions) -> bytes:
    """A fat binary for every device among the targets."""
    oldest, ampere, hopper = (
        replace(options, targets=("cuda",), architecture=n, specific=n == 90) for n in (50, 80, 90)
    )
    on_cards = {"hopper": [hopper], "ampere": [ampere], "plain": [oldest, ampere, hopper]}
    families = on_cards if "cuda" in options.targets else {}
    if "cpu" in options.targets:
        families["cpu"] = [replace(options, targets=("cpu",))]
    if shaders := tuple(target for target in SHADER_TARGETS if target in options.targets):
        families["tiles"] = [replace(options, targets=shaders)]
        families["plain"] = [*families.get("plain", ()), *families["tiles"]]
    return gemm_operation(kind, families).build().fat_binary


def _loaded(kind: Kind, context: Context, choice: Choice | None) -> LoadedKernel:
    key = context, kind if kind.epilogue == _NO_EPILOGUE[0] else spell(kind), choice
    if key not in _plans:
        family, tiles = choice or Choice(_best_family(context))
        families: Families = {name: [context.build_options] for name in (family, "cpu" if family == "cpu" else "plain")}
        built = gemm_operation(kind, families, tiles).build()
        codes = ["q"] * _INTEGER_ARGUMENTS + [
            *map(struct_code, (kind.scale_type, kind.scale_type, *leaves(kind.epilogue)))
        ]
        _plans[key] = loaded_plan(
            LoadedModule(built.fat_binary, context), codes, Checks("gemm", built.key, built.faults)
        )
    return _plans[key]


def _best_family(context: Context) -> str:
    if context.kind == "cpu":
        return "cpu"
    if context.kind in SHADER_TARGETS:
        return "tiles"
    return "hopper" if context.architecture == 90 else "ampere" if context.architecture >= 80 else "plain"


def _described(epilogue: object, binding: Binding) -> tuple[Type, int]:
    """Its type, and how many coordinates it takes."""
    count = 1
    if isinstance(epilogue, PythonFunction):
        count = epilogue.__code__.co_argcount - len(epilogue.__defaults__ or ())
    if not callable(epilogue) or inspect.isclass(epilogue) or count not in (1, 3, 4):
        raise LaunchError(
            "`epilogue` must be a function of (value), (value, row, column) or (value, row, column, batch)"
        )
    return binding.describe("epilogue", epilogue), count - 1


def _matrix(name: str, array: object, transposed: bool) -> _Matrix:
    if not (view := array_named(name, array)):
        raise LaunchError(f"`{name}` must be an array, but is {type(array).__name__}")
    if len(view.shape) not in (2, 3):
        raise LaunchError(f"`{name}` must have two axes, or three for a batch, but has the shape {view.shape}")
    *batches, rows, columns = view.shape
    size = view.itemsize
    *between, down, across = view.strides or (rows * columns * size,) * len(batches) + (columns * size, size)
    batch_stride = between[0] if batches and batches[0] > 1 else 0
    is_by_rows = across == size or (columns <= 1 and down != size)
    leading, lines, length = (down, rows, columns) if is_by_rows else (across, columns, rows)
    leading = leading if lines > 1 else -(-length * size // 16) * 16
    is_dense = is_by_rows or down == size or rows <= 1
    if (
        not is_dense
        or min(leading, batch_stride) < 0
        or ((view.address | leading | batch_stride) % size and 0 not in view.shape)
    ):
        raise LaunchError(
            f"the rows or the columns of `{name}` must be dense and aligned, with no negative stride; in bytes, its "
            f"strides are {view.strides}\n"
            "note: nothing is copied silently; use `np.ascontiguousarray(...)` or `.contiguous()`"
        )
    matrix = _Matrix(
        view, batches[0] if batches else None, rows, columns, leading // size, batch_stride // size, is_by_rows
    )
    return matrix.transposed() if transposed else matrix


def _product_of(a: _Matrix, b: _Matrix) -> tuple[Scalar, tuple[int, ...]]:
    element = a.view.element
    if element is not b.view.element or not isinstance(element, Scalar) or element not in _RESULTS:
        held = " and ".join(dtypes.element_name(each.view.element) for each in (a, b))
        raise LaunchError(f"`a` and `b` must both hold one of {listed(_RESULTS)}, but hold {held}")
    if a.columns != b.rows:
        raise LaunchError(f"`a` is {a.rows} x {a.columns} and `b` is {b.rows} x {b.columns}; the inner sizes differ")
    if a.batches is None and b.batches is None:
        return element, (a.rows, b.columns)
    if len(counts := {a.batches, b.batches} - {None, 1}) > 1:
        raise LaunchError(f"`a` has {a.batches} batches and `b` has {b.batches}")
    return element, (counts.pop() or 0 if counts else 1, a.rows, b.columns)


def _result_type(element: Scalar, wanted: Any) -> Scalar:
    result = _RESULTS[element] if wanted is None else element_named(wanted)
    allowed = (
        (I32, I8, F32, F16, BF16) if element is I8 else (F64, F32) if element is F64 else (F32, F16, BF16, E4M3, E5M2)
    )
    if not isinstance(result, Scalar) or result not in allowed:
        raise LaunchError(
            f"a product of {element.numpy} goes into {listed(allowed)}, not {dtypes.element_name(result)}"
        )
    return result


def _check_output(out: _Matrix, shape: tuple[int, ...], out_dtype: Any) -> None:
    if out.view.shape != shape:
        raise LaunchError(f"`out` must have the shape {shape}, but has {out.view.shape}")
    if out_dtype is not None and element_named(out_dtype) is not out.view.element:
        raise LaunchError(f"`out` holds {dtypes.element_name(out.view.element)}, which is not `out_dtype`")
    require_writable("out", out.view)
