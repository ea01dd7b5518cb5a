"""The reader of inline PTX by itself: the ops it gives, its messages, and its behaviour on damaged text."""

import random
import re

import pytest

from heddle.compiler.device_library import device_library
from heddle.errors import CompileError
from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Function, Param
from heddle.ir.types import F32, F64, I8, I16, I32, I64, PTR
from heddle.ir.verify import verify_function
from heddle.llvm.call_site import CallSite
from heddle.llvm.inline_ptx import MAX_LENGTH, read_inline_ptx
from heddle.llvm.inline_ptx.table import FORMS
from heddle.llvm.inline_ptx.types import TYPES
from heddle.llvm.reader import ModuleReader

TYPE_OF_CODE = {"h": I16, "r": I32, "l": I64, "f": F32, "d": F64}


def read(template, constraints="=r,r,r", *, args=None, results=None, library=lambda name: None):
    """The verified function that holds the statement, and the statement's outputs."""
    codes = [code for code in constraints.split(",") if code and code[0] != "~"]
    if args is None:
        args = [Param(TYPE_OF_CODE.get(code, I32)) for code in codes if code[0] != "="]
    if results is None:
        results = [TYPE_OF_CODE.get(code[-1], I32) for code in codes if code[0] == "="]
    function = Function("f", [arg for arg in args if isinstance(arg, Param)])
    builder = Builder(function)
    outputs = read_inline_ptx(CallSite(builder, args, results, library), template, constraints)
    builder.end("return")
    verify_function(function)
    assert [output.type for output in outputs] == results
    return function, outputs


def ops(*arguments, **options):
    return [instr.op for instr in read(*arguments, **options)[0].instructions()][:-1]


@pytest.fixture(scope="module")
def library():
    return ModuleReader("", device_library("portable").read_text).library_function


def test_straight_line_code_needs_no_memory_and_a_guard_no_branch():
    text = "{ .reg .pred p; .reg .b32 t<2>; setp.lt.s32 p, $1, $2; mov.b32 $0, $1; @p not.b32 $0, $2; }"
    assert ops(text) == ["icmp", "xor", "xor", "select"]


def test_a_guarded_access_is_behind_a_branch():
    text = "{ .reg .pred p; setp.ne.u32 p, $1, 0; @p st.u32 [$0], $1; }"
    assert ops(text, "l,r", args=[Param(PTR), Param(I32)])[-4:] == ["branch", "store", "jump", "jump"]


def test_a_prefetch_reaches_the_cpu():
    assert ops("prefetch.global.L2 [$0+64];", "l", args=[Param(PTR)]) == ["offset", "prefetch"]


def test_a_pointer_stays_a_pointer():
    text = "{ .reg .u64 p; cvta.to.global.u64 p, $1; add.u64 p, p, $2; ld.global.u32 $0, [p]; }"
    _, (loaded,) = read(text, "=r,l,l", args=(args := [Param(PTR), Param(I64)]))
    assert (loaded.args[0].op, loaded.args[0].args) == ("offset", args)


def test_a_generic_pointer_cut_to_32_bits_works_as_a_shared_address():
    _, (loaded,) = read("cvt.u32.u64 $0, $1; ld.shared.u32 $0, [$0];", "=r,l", args=(args := [Param(PTR)]))
    assert loaded.args == args


@pytest.mark.parametrize(("hint", "polls"), [("ca", False), ("nc", False), ("cg", True), ("cv", True)])
def test_a_load_that_passes_by_the_cache_may_be_polled(hint, polls):
    _, (loaded,) = read(f"ld.global.{hint}.u32 $0, [$1];", "=r,l")
    assert loaded.is_ordered == polls


@pytest.mark.parametrize(("name", "contracts"), [("mul.f32", True), ("mul.rn.f32", False)])
def test_only_arithmetic_without_a_rounding_mode_contracts(name, contracts):
    _, (product,) = read(name + " $0, $1, $2;", "=f,f,f")
    assert ("contract" in product.attrs) == contracts


def test_an_empty_statement_orders_memory_only_if_it_clobbers_it():
    assert ops("", "~{memory}") == ["fence"]
    assert ops("", "=r,0") == []


@pytest.mark.parametrize(
    ("template", "constraints", "args", "expected"),
    [
        ("sub.u32 $0, ${1:x}, $2;", "=&r,0,r", [Const(I32, 7), Const(I32, 2)], 5),
        ("mov.u32 $0, 1; add.u32 $0, $0, $1;", "=r,0", [Const(I32, 7)], 2),
        ("shl.b$1 $0, $2 + 1, 2;", "=r,n,n", [Const(I32, 32), Const(I64, -4)], -12),
        ("{ .reg .b32 $$t; mov.b32 $$t, $1; mov.b32 $0, $$t; }", "=r,r", [Const(I8, 200)], 200),
        ("$(.reg .b32 t${:uid}; mov.b32 t${:uid}, 0f3F800000; mov.b32 $0, t${:uid};$)", "=r", [], 0x3F800000),
    ],
)
def test_operands_are_bound_as_llvm_spells_them(template, constraints, args, expected):
    assert read(template, constraints, args=args)[1] == [Const(I32, expected)]


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("frob.b32 $0;", "the PTX instruction `frob.b32` is not supported"),
        ("add.u32.u32 $0, $1, $2;", "the PTX instruction `add.u32.u32` is not supported"),
        ("mul.u32 $0, $1, $2;", "the PTX instruction `mul.u32` is not supported"),
        ("tcgen05.ld.sync.32x32b.b32 {$0}, [$1];", "the PTX instruction `tcgen05.ld.sync.32x32b.b32` is not"),
        ("call (r), f, (a);", "the PTX instruction `call` is not supported"),
        (".shared .b32 buffer[4];", "the PTX directive `.shared` is not supported"),
        ("mov.u32 $0, %envreg3;", "the special register `%envreg3` is not supported"),
        ("ld.u32 $0, [table];", "`ld.u32` with an address given by name (`table`) is not supported"),
        ("add.u32 $0, $1;", "in the inline PTX `add.u32 %0, %1`: expected 3 operands, found 2"),
        ("add.u32 $0, $1, $2", "`add.u32 %0, %1, %2`: expected `;`, found the end"),
        ("add.u32 $0, $1, ;", "expected an operand, found `;`"),
        ("add.u32 $0, $1, $3;", "there is no operand 3"),
        ("add.u32 $0, $1, t;", "`t` is not a declared register"),
        ("{ .reg .b32 t; } mov.b32 t, 0;", "`t` is not a declared register"),
        ("add.u32 1, $1, $2;", "expected a register"),
        ("add.u64 $0, $1, $2;", "`%1` is a register of 32 bits, where a register of 64 bits is needed"),
        ("@$1 trap;", "`%1` is a register of 32 bits, where a predicate is needed"),
        ("ld.global.u32 $0, [$1];", "a register of 32 bits is too narrow for this address"),
        ("ld.shared.v2.u32 $0, [$1];", "expected 2 elements, found 1"),
        ("ld.shared.u32 $0, $1;", "expected an address"),
        ("cvt.f16.f32 $0, $1;", "a conversion that loses precision needs `.rn`"),
        ("lop3.b32 $0, $1, $1, $1, $2;", "expected a constant"),
        ("addc.u32 $0, $1, $2;", "no earlier instruction of this function sets the carry flag"),
        ("bar.sync 16;", "barriers are numbered from 0 to 15"),
        ("bra OUT; { OUT: }", "the label `OUT` is not defined"),
        ("L: L:", "the label `L` is defined twice"),
        ("}", "`}` closes no scope"),
        ("/* open", "expected an instruction"),
        (".reg .q32 t;", "expected a type, found `.q32`"),
        ("mov.u32 $0, 1 / 0;", "a constant is divided by zero"),
        ("mov.u32 $0, 1.5;", "a float cannot stand for an operand of 32 bits"),
        pytest.param("mov.u32 $0, " + "9" * 5000 + ";", "expected an operand", id="long number"),
        pytest.param("mov.u32 $0, " + "(-" * 5000, "nested more than 64 deep", id="deep expression"),
        pytest.param("{" * 5000, "scopes are nested more than 64 deep", id="deep scopes"),
        pytest.param("mov.b32 $0, " + "{" * 5000, "expected an operand", id="deep vector"),
        pytest.param(";" * (MAX_LENGTH + 1), "more than 1048576 characters", id="long text"),
        (".reg .b32 r<4000000000>;", "more than 65536 registers"),
    ],
)
def test_bad_text_is_refused_in_one_short_line(template, message):
    with pytest.raises(CompileError, match=re.escape(message)) as caught:
        read(template)
    assert len(caught.value.message) < 250
    assert "\n" not in caught.value.message


@pytest.mark.parametrize(
    ("constraints", "args", "message"),
    [
        ("=r,*m", [Param(PTR)], "the `asm` constraint `m` is not supported"),
        ("=r,5", [Param(I32)], "the `asm` constraint `5` is not supported"),
        ("=r,n", [Param(I32)], "operand 1 must be an integer constant"),
        ("=r,r", [Param(I16), Param(I16)], "an `asm` operand that is not a scalar is not supported"),
    ],
)
def test_bad_operands_are_refused(constraints, args, message):
    with pytest.raises(CompileError, match=re.escape(message)):
        read("mov.u32 $0, $1;", constraints, args=args)


PRELUDE = "{ .reg .pred p, q; .reg .b8 c; .reg .b128 w; .reg .v2 .b32 v; add.cc.u32 $0, $5, 1; "
CONSTRAINTS = "=r,=l,=h,=f,=d,r,l,h,f,d"
REGISTERS = {1: ["p"], 8: ["c"], 16: ["$2", "$7"], 32: ["$0", "$5", "$8"], 64: ["$1", "$6", "$9"], 128: ["w"]}
ODD_OPERANDS = [
    "[$6+8]",
    "[$5]",
    "{$0, $5}",
    "$0|q",
    "p|q",
    "!p",
    "_",
    "3",
    "1.5",
    "$5.b1",
    "-$5",
    "%clock",
    "v",
]
# Lists of operands: data, address, predicate, number
SHAPES = ["", "d", "dd", "dd", "ddd", "ddd", "ddn", "dddd", "dddd", "dddp", "dddnn", "pd"]
SHAPES_OF = {"ld": ["da"], "st": ["ad"], "red": ["ad"], "atom": ["dad", "dadd"], "setp": ["pdd", "pddp"]}
SEEDS = [
    "L: setp.lt.and.s32 p|q, $5, -0x10, !p; @p bra L; { .reg .b32 r<4>; mov.b64 {r0, r3}, $6; }",
    "@!p ld.global.nc.v2.f32 {$3, _}, [$6+(4*4)]; /* c */ st.shared.u8 [$5+-1], $7; // c\n",
    "add.cc.u32 $0, $5, 1; @q madc.hi.cc.u32 $0, $5, $5, 0; lop3.b32 $0, $5, $0, 7, 0xf0 & ~0xcc;",
    "cvt.rn.f16x2.f32 $0, $8, 0f3F800000; fma.rz.f64 $4, $9, 1e-3, 0d3FF0000000000000; @p exit;",
    "shfl.sync.up.b32 $0|p, $5, 1, 0, -1; @p atom.add.noftz.f16 $2, [$6], $7; bar.red.or.pred p, 0, q;",
    "vadd4.u32.u32.u32.sat $0.b10, $5.b7654, $0, $5; vmad.s32.s32.s32 $0, -$5.h1, $5, $5;",
]


def is_accepted(text, library):
    """Anything but valid IR or a CompileError fails the test."""
    try:
        read(PRELUDE + text + " }", CONSTRAINTS, library=library)
    except CompileError:
        return False
    except Exception as error:
        raise AssertionError(text) from error
    return True


def test_damaged_text_gives_valid_ir_or_a_message(library):
    assert all(is_accepted(seed, library) for seed in SEEDS)
    rng = random.Random(1)
    seeds = [re.findall(r"[$.%]?\w+|.", seed, re.DOTALL) for seed in SEEDS]
    vocabulary = [token for seed in seeds for token in seed] + ODD_OPERANDS + list('$"\\\0\xe9\xb2')
    outcomes = []
    for _ in range(3000):
        tokens = list(rng.choice(seeds))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(tokens))
            tokens[at : at + rng.randint(0, 2)] = rng.choices(vocabulary, k=rng.randint(0, 2))
        outcomes.append(is_accepted("".join(tokens), library))
    assert 30 < sum(outcomes) < 2700


def test_every_form_gives_valid_ir_or_a_message_whatever_its_operands(library):
    rng = random.Random(2)
    accepted = set()
    for opcode, forms in FORMS.items():
        for form in forms * 24:
            modifiers = [word for slot in form.slots if (word := rng.choice(sorted(slot)))]
            widths = [TYPES[word].bits for word in modifiers if word in TYPES] or [32]
            count = next((int(word[1]) for word in modifiers if word in ("v2", "v4", "v8")), 0)
            operands = []
            for kind in rng.choice(SHAPES_OF.get(opcode, SHAPES)):
                register = rng.choice(REGISTERS[rng.choice(widths)])
                data = "{" + ", ".join([register] * count) + "}" if count else register
                fitting = {"d": data, "a": "[$6]", "p": "p", "n": "3"}[kind]
                operands.append(fitting if rng.random() < 0.9 else rng.choice(ODD_OPERANDS))
            text = f"{rng.choice(['', '@p'])} {'.'.join([opcode, *modifiers])} {', '.join(operands)};"
            if is_accepted(text, library):
                accepted.add(opcode)
    assert len(accepted) > 0.8 * len(FORMS)
