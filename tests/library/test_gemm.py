"""The library GEMM against float64. PyTorch makes the arrays, since it has every type."""

import math
import random

import numpy as np
import pytest
import torch
from support.programs import CPU, GPU

import heddle as hd
from heddle.library import gemm, write_gemm
from heddle.library.matmul.api import Choice
from heddle.library.matmul.plan import HOPPER_TILES

SMALL_TILE = ((64, 64, 1),)
# The type, the product's, and the error allowed as a share of |a| @ |b|.
TYPES = {
    "f16": (torch.float16, torch.float16, 1e-3),
    "bf16": (torch.bfloat16, torch.bfloat16, 8e-3),
    "tf32": (torch.float32, torch.float32, 1e-3),
    "f32": (torch.float32, torch.float32, 2e-6),
    "f64": (torch.float64, torch.float64, 1e-14),
    "i8": (torch.int8, torch.int32, 0),
    "e4m3": (torch.float8_e4m3fn, torch.float32, 1e-3),
    "e5m2": (torch.float8_e5m2, torch.float32, 1e-3),
}


def matrix(shape, dtype, by_columns=False, padding=0, offset=0):
    """A view, with the array around it."""
    *batches, rows, columns = shape
    lines, length = (columns, rows) if by_columns else (rows, columns)
    whole = torch.randn(*batches, lines, offset + length + padding, dtype=torch.float64)
    whole = (whole if dtype.is_floating_point else (40 * whole).clamp(-128, 127)).to(dtype)
    view = whole[..., offset : offset + length]
    return (view.mT if by_columns else view), whole


def check(name, m, n, k, orders=(False, False, False), batches=(), padding=0, offset=0, alpha=1, beta=0, **options):
    __tracebackhide__ = True
    torch.manual_seed(m + n + k)
    element, result, tolerance = TYPES[name]
    (a, _), (b, _), (out, whole) = (
        matrix((*batches, *shape), dtype, order, padding, offset)
        for shape, dtype, order in zip([(m, k), (k, n), (m, n)], [element, element, result], orders, strict=True)
    )
    old, before = out.double().clone(), whole.clone()
    assert gemm(a, b, out, alpha=alpha, beta=beta, tf32=name == "tf32", **options) is out
    error = (out.double() - (alpha * (a.double() @ b.double()) + beta * old)).abs()
    scale = abs(alpha) * (a.double().abs() @ b.double().abs()) + abs(beta) * old.abs()
    assert (error <= tolerance * (scale + 1e-3)).all(), (m, n, k, error.max())
    out.copy_(old)
    assert torch.equal(whole, before), "it wrote outside the output"


def check_shapes(name, orders, count, **options):
    chance = random.Random(f"{name}{orders}")
    for _ in range(count):
        m, n, k = (chance.choice([0, 1, 8, 64, *chance.sample(range(2, 200), 4)]) for _ in range(3))
        layout = {"padding": chance.choice([0, 0, 3, 16]), "offset": chance.choice([0, 0, 1])}
        scales = {"alpha": chance.choice([1, -2]), "beta": chance.choice([0, 3])}
        check(name, m, n, k, orders, chance.choice([(), (), (1,), (3,)]), **layout, **scales, **options)


@pytest.mark.parametrize("name", TYPES)
def test_every_type_on_random_shapes(device, name):
    check_shapes(name, (False, True, False), 16)
    check(name, 1100, 1056, 800)


@pytest.mark.parametrize("orders", [(True, False, False), (True, True, False), (False, False, True)], ids=str)
def test_every_transposition(device, orders):
    check_shapes("f16", orders, 16)
    check("f16", 520, 264, 328, orders)


@pytest.mark.parametrize("tile", HOPPER_TILES, ids=str)
def test_each_hopper_tile(device, tile):
    choice = Choice("hopper", (tile,))
    check("f16", 300, 264, 136, (False, True, False), choice=choice)
    check("f16", 70, 33, 330, (False, True, False), batches=(2,), beta=2, choice=choice)
    if device.kind == "cuda":  # Each block takes several tiles.
        check("f16", 4100, 3000, 520, (False, True, False), choice=choice)


@pytest.mark.parametrize(
    ("family", "name", "orders"),
    [
        ("hopper", "bf16", (True, False, False)),
        ("hopper", "tf32", (False, False, False)),
        ("hopper", "e4m3", (False, True, False)),
        ("hopper", "i8", (True, True, False)),
        ("ampere", "f16", (False, False, False)),
        ("ampere", "tf32", (False, True, False)),
        ("ampere", "i8", (True, True, False)),
    ],
    ids=str,
)
def test_each_family_of_kernels(device, family, name, orders):
    check_shapes(name, orders, 8, choice=Choice(family, SMALL_TILE))


def test_nan_and_infinity_reach_their_own_rows_and_columns_alone(device):
    a, b = np.ones((67, 45), np.float16), np.ones((45, 35), np.float16)
    a[3, 44], a[66, 0], b[0, 34], b[0, 2] = math.nan, math.inf, -math.inf, 0
    with np.errstate(invalid="ignore"):
        expected = a.astype(np.float64) @ b.astype(np.float64)
    out = np.full((67, 35), math.nan, np.float16)  # A beta of 0 does not read it.
    np.testing.assert_array_equal(gemm(a, b, out), expected)


def test_one_factor_serves_every_batch(device):
    a, b = np.arange(120, dtype=np.float16).reshape(3, 5, 8) % 7, np.arange(64, dtype=np.float16).reshape(8, 8) % 5
    np.testing.assert_array_equal(gemm(a, b), a @ b)
    np.testing.assert_array_equal(gemm(b, a, transpose_b=True), b @ a.swapaxes(1, 2))


@pytest.mark.parametrize("by_columns", [False, True])
def test_an_epilogue_reads_what_it_captures(device, by_columns):
    a, b = (np.random.default_rng(0).integers(-3, 4, shape).astype(np.float16) for shape in [(70, 24), (24, 40)])
    out = np.zeros((70, 40), np.float32, "F" if by_columns else "C")
    for floor in (0.0, 2.0):
        bias = np.arange(40, dtype=np.float32) - floor

        def activate(value, row, column, bias=bias, floor=floor):
            return max(value + bias[column], floor) + row

        gemm(a, b, out, epilogue=activate)
        np.testing.assert_array_equal(out, np.maximum(a @ b + bias, floor) + np.arange(70)[:, None])


def test_an_epilogue_is_checked_like_any_kernel(device):
    a, bias = np.ones((40, 40), np.float16), np.zeros(39, np.float32)
    with pytest.raises(hd.KernelError, match=r"test_gemm\.py.*39"):
        gemm(a, a, epilogue=lambda value, row, column: value + bias[column])


def test_blocks_of_one_array_may_lie_side_by_side(device):
    whole = np.arange(64, dtype=np.float32).reshape(8, 8)
    expected = whole.copy()
    expected[4:, 4:] -= whole[4:, :4] @ whole[:4, 4:]
    gemm(whole[4:, :4], whole[:4, 4:], whole[4:, 4:], alpha=-1, beta=1)
    np.testing.assert_array_equal(whole, expected)
    with pytest.raises(hd.LaunchError, match="`out` overlaps `a`"):
        gemm(whole[4:, 1:5], whole[:4, 4:], whole[4:, 4:])


def test_each_product_of_a_chain_waits_for_the_one_before(device):
    # A slow product leaves most of a card free, so the quick one after it starts early.
    depth, rounds = 1 << 14, 20
    wide, tall, unit = (
        hd.DeviceBuffer.from_host(each.astype(np.float16))
        for each in (np.ones((64, depth)), np.full((depth, 64), 2.0**-14), np.eye(64))
    )
    step, total = (hd.DeviceBuffer.zeroed((64, 64), hd.f16) for _ in range(2))
    for number in range(rounds):
        gemm(wide, tall, step, alpha=number)
        gemm(step, unit, total, beta=1)
    assert (total.to_host() == sum(range(rounds))).all()


def test_an_epilogue_must_return():
    with pytest.raises(hd.CompileError, match="`<lambda>` must return a number"):
        gemm(ONES, ONES, epilogue=lambda value: None)


ONES = np.ones((4, 4), np.float32)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((ONES, ONES[:3]), {}, "the inner sizes differ"),
        ((ONES, ONES.astype(np.float16)), {}, "must both hold one of"),
        ((ONES, ONES[0]), {}, "must have two axes"),
        ((ONES, [[1.0]]), {}, "must be an array"),
        ((ONES[::2, ::2], ONES[:2]), {}, "must be dense"),
        ((ONES, ONES, ONES[:3].copy()), {}, r"must have the shape \(4, 4\)"),
        ((ONES, ONES, ONES), {}, "overlap"),
        ((ONES, ONES, ONES.astype(np.int32)), {}, "goes into"),
        ((np.stack([ONES] * 2), np.stack([ONES] * 3)), {}, "2 batches"),
        ((ONES, ONES), {"beta": ONES}, "`beta` must be"),
        ((ONES, ONES), {"beta": 1}, "there is none"),
        ((ONES, ONES), {"epilogue": lambda value, row: value}, "must be a function of"),
    ],
)
def test_bad_arguments_are_explained(arguments, options, message):
    with pytest.raises(hd.LaunchError, match=message):
        gemm(*arguments, **options)


CALLER = r"""
#include <cuda.h>
#include <cuda_fp16.h>
#include <heddle/plans.h>
#include <stdio.h>

int main(int, char** arguments) {
  const int m = 150, n = 72, k = 200;
  __half *a, *b;
  float* c;
  cudaMallocManaged(&a, m * k * 2), cudaMallocManaged(&b, k * n * 2), cudaMallocManaged(&c, m * n * 4);
  for (int i = 0; i < m * k; i++) a[i] = float(i % 7);
  for (int i = 0; i < k * n; i++) b[i] = float(i % 5);
  CUmodule module;
  HeddlePlan* plan;
  if (cuModuleLoad(&module, arguments[1]) || heddleGetPlan(&plan, module, "gemm")) return 1;
  const int64_t two = 0x40000000;
  int64_t values[] = {0, m, n, k, 1, (int64_t)a, k, 0, (int64_t)b, n, 0, (int64_t)c, n, 0, two, 0};
  if (heddleRunPlan(plan, values, 16, 0) || cudaDeviceSynchronize()) return 2;
  int wrong = 0;
  for (int i = 0; i < m * n; i++) {
    int sum = 0;
    for (int j = 0; j < k; j++) sum += (i / n * k + j) % 7 * ((j * n + i % n) % 5);
    wrong += c[i] != 2 * sum;
  }
  printf("%d wrong\n", wrong);
  puts(cudaGetErrorName(heddleRunPlan(plan, values, 15, 0)));
  values[4] = 2;  // Both batches would write the same matrix.
  puts(cudaGetErrorName(heddleRunPlan(plan, values, 16, 0)));
  values[1] = -1;
  puts(cudaGetErrorName(heddleRunPlan(plan, values, 16, 0)));
  return heddleDestroyPlan(plan);
}
"""


@pytest.mark.parametrize("where", [CPU, pytest.param(GPU, marks=pytest.mark.gpu)], ids=["cpu", "gpu"])
def test_a_cpp_program_runs_the_same_plan(cuda, where, tmp_path, monkeypatch):
    if where is GPU:  # A machine with a card may have no linker.
        monkeypatch.setenv("HEDDLE_TARGETS", "cuda")
    write_gemm(tmp_path / "gemm.fatbin", hd.f16, hd.f32)
    monkeypatch.undo()
    result = cuda.build(CALLER, where, flags=["-lcuda"]).run(tmp_path / "gemm.fatbin")
    assert result.stdout == "0 wrong\n" + "cudaErrorInvalidValue\n" * 3
