"""Small expressions on every device, first those that an assembler or a driver gets wrong unaided."""

import pytest
from support.metal import metal_target
from support.programs import FIBER, GPU, VECTOR, VULKAN, VULKAN_GPU

from fuzz.peepholes import Expression, expression, program
from fuzz.scalars import F32, F64, I8, I16, I32, I64, U8, U16, U32, U64

MISCOMPILED = [
    # By NVIDIA's assembler or Vulkan driver.
    Expression(I32, (I16,), "(i16)-a0"),
    Expression(I16, (I8,), "(i8)-a0"),
    Expression(I32, (I16,), "(i16)(a0 < 0 ? -a0 : a0)"),
    Expression(I32, (I32,), "(i32)(a0 < 0 ? -(u32)a0 : a0) < 0"),
    Expression(I32, (I64,), "(i64)(a0 < 0 ? -(u64)a0 : a0) < 0"),
    Expression(F32, (I32,), "a0 < 0 ? -(i64)a0 : a0"),
    Expression(U64, (I64,), "((u64)a0 << 5) + (a0 >> 59)"),
    Expression(U64, (U64,), "(a0 << 3) - (a0 >> 61)"),
    Expression(U64, (U64,), "(a0 >> 63) - (a0 << 1)"),
    Expression(U8, (U8,), "__builtin_popcountll(a0)"),
    Expression(I32, (U16, U16), "__builtin_popcount(a0 ^ a1)"),
    Expression(U16, (U16,), "__builtin_bswap16(a0)"),
    Expression(U16, (U32,), "(a0 & 255) << 8 | a0 >> 8 & 255"),
    Expression(U64, (U64, U64), "(a0 & 1) * a1"),
    Expression(U64, (U64, U64), "(a1 < 40 ? a0 % 2 + 1 : 1) * 33"),
    Expression(U64, (I32,), "(u64)a0 << 31"),
    Expression(I64, (I32,), "(i32)((a0 + 1ll) >> 1)"),
    Expression(I32, (U64,), "(i64)(a0 << 8) < 1"),
    Expression(U64, (U64, U64), "least<Wide<u64>>((Wide<u64>)a0 + a1, highest<u64>)"),
    Expression(U8, (U8,), "(u8)(a0 + 254) < a0 ? 255 : a0 + 254"),
    Expression(U64, (U8, U8, U64), "a0 * a1 > 255 ? 65535 : a2 + 1"),
    # By lavapipe, without AVX-512.
    *(Expression(F64, (F64,), f"{name}(a0)") for name in ("rint", "round")),
    *(Expression(F64, (F64, I32), f"{name}(a0 + a1)") for name in ("rint", "round", "trunc", "floor", "ceil")),
]
EXPRESSIONS = dict(enumerate([*MISCOMPILED, *map(expression, range(300))]))
ALL_AGREE = f"{len(EXPRESSIONS)} expressions\n"


def build(cuda, target, targets):
    return cuda.build(program(EXPRESSIONS), target, env={"HEDDLE_TARGETS": targets})


def test_all_devices_agree_with_the_host(cuda):
    assert build(cuda, VECTOR, "cpu").run().stdout == ALL_AGREE
    built = build(cuda, FIBER, "cpu,metal,vulkan")
    for target in (FIBER, VULKAN, metal_target()):
        assert built.on(target).run().stdout == ALL_AGREE


@pytest.mark.gpu
def test_a_card_agrees_through_both_its_drivers(cuda):
    built = build(cuda, GPU, "cuda,vulkan")
    for target in (GPU, VULKAN_GPU):
        assert built.on(target).run().stdout == ALL_AGREE


def test_a_wrong_value_is_reported_with_its_seed(cuda):
    differs = Expression(I32, (), "\n#ifdef __CUDA_ARCH__\n5\n#else\n6\n#endif\n")
    report = cuda.build(program({7: differs})).run(check=False)
    assert report.returncode == 1
    assert report.stdout.startswith("seed 7: 5, not 6, of ")
