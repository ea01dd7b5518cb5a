"""That what NVIDIA's assembler and Vulkan driver get wrong is hidden from them. `fuzz/test_peepholes.py` runs it."""

import pytest

from heddle.backend.shader.spirv.disguises import Disguises
from heddle.ir.builder import Builder
from heddle.ir.nodes import Function, Param
from heddle.ir.types import F32, I32, I64

LONG_STATEMENT = r'asm volatile("{\n membar.gl;\n}" ::: "memory");'


@pytest.fixture
def ptx_of(heddle, tmp_path):
    def compile_body(body):
        (tmp_path / "k.cu").write_text(f"__global__ void k(short* s, int* i, long* l, float* f) {{ {body} }}")
        return heddle("pipeline", "k.cu", "--stage", "ptx").stdout

    return compile_body


@pytest.mark.parametrize(
    ("body", "gone", "instead"),
    [
        ("*i = short(-*s);", "neg.s16", "mul.lo.s16"),
        ("*i = short(abs(*s));", "abs.s16", "max.s16"),
        ("*i = abs(*i) < 0 ? i[1] : 7;", "abs.s32", "max.s32"),
        (f"unsigned m = i[1] = abs(*i); {LONG_STATEMENT} *f = m;", "abs.s32", "max.s32"),
        ("*l = (*l << 5) + (*l >> 59);", "add.s64", "mad.lo.s64"),
        ("*l = (*l << 5) - ((unsigned long)*l >> 59);", "sub.s64", "mad.lo.s64"),
    ],
)
def test_faulty_instructions_are_respelled(ptx_of, body, gone, instead):
    ptx = ptx_of(body)
    assert gone not in ptx
    assert instead in ptx


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        ("*i = abs(*i) < 9;", "abs.s32"),
        ("*l = (*l << 5) + (*l >> 58);", "add.s64"),
        (r'asm("{ .reg .pred q; setp.ne.s32 q, %1, 0;\n@q\n\tabs.s16 %0, %0;\n}" : "+h"(*s) : "r"(*i));', "abs.s16"),
    ],
)
def test_sound_instructions_and_inline_ptx_are_kept(ptx_of, body, kept):
    assert kept in ptx_of(body)


def test_a_float_is_cut_down_after_inline_ptx_with_a_closing_brace(ptx_of):
    assert "__low0" in ptx_of(f"float x = *f * 3; f[1] = x; {LONG_STATEMENT} *s = __float_as_int(x);")


def test_all_of_a_vector_is_cut_down_if_any_of_it_may_be_a_float(ptx_of):
    ptx = ptx_of(
        "float x = *f * 3; f[1] = x;"
        r'asm volatile("st.global.v2.b16 [%0], {%1, %2};" :: "l"(l), "r"(i[1]), "r"(__float_as_int(x)));'
    )
    assert "{__low0, __low1}" in ptx


@pytest.mark.parametrize(
    ("before", "a", "after"),
    [
        ("int a[5];", "a", ""),
        ("struct { struct { int a[5]; } y; } x;", "x.y.a", ""),
        ("[=]() __attribute__((noinline)) { int a[5];", "a", "}();"),
    ],
)
def test_no_stores_to_private_arrays_are_left_for_the_assembler_to_join(ptx_of, before, a, after):
    ptx = ptx_of(f"{before} for (int k = 0; k < 5; k++) {a}[k] = i[k]; *l = {a}[*s]; {after}")
    assert ".local .align 16" in ptx
    assert "st.local.v4" in ptx or "st.local.v2.b64" in ptx


def is_disguised(build):
    wide = Param(I64)
    function = Function("f", [wide])
    builder = Builder(function)
    value = build(builder, wide, builder.op("special", type=I32, name="rank"))
    builder.end("return")
    found = Disguises(function)
    return value in found.operands or any(arg in found.narrow_reads for arg in value.args)


def short(builder, address):
    return builder.op("read", address, type=I32, space="global", bytes=2, align=2)


@pytest.mark.parametrize(
    ("build", "wanted"),
    [
        (lambda b, wide, _: b.op("and", wide, 1), True),
        (lambda b, wide, word: b.op("and", b.op("add", b.resize(wide, I32), word), 1), True),
        (lambda b, _, word: b.op("and", word, 1), False),
        (lambda b, _, word: b.op("or", b.op("shl", word, 8), b.op("and", b.op("lshr", word, 8), 255)), True),
        (lambda b, _, word: b.op("or", b.op("shl", word, 8), b.op("lshr", word, 24)), False),
        (lambda b, wide, _: b.op("add", b.op("shl", wide, 5), b.op("ashr", wide, 59)), True),
        (lambda b, wide, _: b.op("add", b.op("shl", wide, 5), b.op("lshr", wide, 59)), False),
        (lambda b, wide, _: b.op("shl", wide, 31), True),
        (lambda b, wide, _: b.compare("slt", b.op("shl", wide, 8), 1), True),
        (lambda b, wide, _: b.op("popcount", short(b, wide)), True),
        (lambda b, wide, _: b.op("unpack_half", short(b, wide), type=F32), False),
    ],
)
def test_only_doubtful_operands_are_disguised(build, wanted):
    assert is_disguised(build) == wanted
