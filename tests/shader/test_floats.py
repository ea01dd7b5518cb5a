"""Lowered floating point, run on the CPU as if on devices that lack features, against the CPU's own hardware."""

import ctypes
import itertools
import re
from dataclasses import dataclass
from functools import cache

import ml_dtypes
import numpy as np
import pytest
from support.programs import VULKAN, execute

from heddle.backend.cpu import codegen
from heddle.backend.cpu.target import resolve
from heddle.backend.shader.abi import Feature
from heddle.backend.shader.floats import lower_floats
from heddle.backend.shader.routines import Routines
from heddle.compiler.device_library import device_library
from heddle.frontend.cuda.tools import host_toolchain
from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Const, Function, Module, Param, Variable
from heddle.ir.types import BF16, F16, F32, F64, I1, I8, I16, I32, I64, PTR, Type, integer
from heddle.ir.verify import verify
from heddle.llvm.reader import ModuleReader
from heddle.passes.call_graph import remove_unused_symbols
from heddle.passes.float_modes import flush_denormals
from heddle.passes.simplify import simplify
from heddle.passes.totality import make_total
from heddle.paths import PACKAGE

I128 = integer(128)
NUMPY = {F16: np.float16, BF16: ml_dtypes.bfloat16, F32: np.float32, F64: np.float64}
SAMPLES = 50_000

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@dataclass(frozen=True)
class Case:
    op: str
    source: Type
    result: Type
    predicate: str = ""

    @property
    def arity(self):
        return 3 if self.op == "fma" else 2 if self.op in BINARY or self.op == "fcmp" else 1

    def __str__(self):
        return f"{self.predicate or self.op}_{self.source}_{self.result}"


BINARY = "fadd fsub fmul fdiv fmin fmax fminimum fmaximum copysign".split()
UNARY = "fneg fabs sqrt floor ceil ftrunc rint round".split()
PREDICATES = ["ord", "uno", *map("".join, itertools.product("ou", "eq ne lt le gt ge".split()))]
INTEGERS = (I8, I32, integer(40), I64, I128)

BY_FEATURE = [
    *(Case(op, type, type) for op in ("fma", "fdiv", "sqrt") for type in (F32, F64)),
    *(Case(op, F32, F32) for op in ("floor", "ceil")),
    Case("fpext", F32, F64),
    Case("fptrunc", F64, F32),
]
SINGLES_AND_DOUBLES = [
    *BY_FEATURE,
    *(Case(op, F64, F64) for op in BINARY + UNARY if op not in ("fdiv", "sqrt")),
    *(Case(op, F32, F32) for op in ("fminimum", "fmaximum", "copysign", "round")),
    *(Case("fcmp", F64, I1, predicate) for predicate in PREDICATES),
    *(Case(op, whole, real) for op in ("sitofp", "uitofp") for whole in INTEGERS for real in (F32, F64)),
    *(Case("fptosi", real, whole) for whole in INTEGERS for real in (F32, F64)),
    *(Case("fptoui", real, whole) for whole in (I8, I32, I64) for real in (F32, F64)),
]
ON_HALVES = {
    "fadd": np.add,
    "fmul": np.multiply,
    "fdiv": np.divide,
    "sqrt": np.sqrt,
    "fneg": np.negative,
    "floor": np.floor,
    "copysign": np.copysign,
}
HALVES = [
    case
    for half in (F16, BF16)
    for case in (
        *(Case(op, half, half) for op in (*ON_HALVES, "fma")),
        *(Case("fpext", half, wide) for wide in (F32, F64)),
        *(Case("fptrunc", wide, half) for wide in (F32, F64)),
        *(Case("sitofp", whole, half) for whole in (I16, I32)),
        Case("fcmp", half, I1, "olt"),
    )
]


@dataclass(frozen=True)
class Device:
    features: Feature
    error: int = 0
    """Of an estimate, at most, in ulps."""
    flushes: bool = False
    """Of f32 denormals."""
    gives_up: bool = False
    """With zero, where it would divide or take a root on integers."""


ESTIMATING = Feature.FLOAT64 | Feature.FUSED_32 | Feature.FUSED_64
BARE = Device(Feature(0))
COMPLETE = Device(ESTIMATING | Feature.DIVISION_32 | Feature.DIVISION_64 | Feature.DENORMAL_CONTROL)
OTHERS = {
    "unfused": Device(Feature.FLOAT64, error=3),
    "estimating": Device(ESTIMATING, error=3),
    "flushing": Device(ESTIMATING, error=3, flushes=True),
    "badly estimating": Device(ESTIMATING, error=1 << 14),
}


def stored(type):
    return type if not type.is_int else integer(max(8, 1 << (type.bits - 1).bit_length()))


def add_loop(module, case):
    """A function that takes a count, an array for the results, and an array for each operand."""
    params = [Param(I64), *(Param(PTR) for _ in range(1 + case.arity))]
    function = module.functions[str(case)] = Function(str(case), params, exported=True)
    builder, (count, output, *inputs) = Builder(function), params

    def step(index):
        source, result = stored(case.source), stored(case.result)
        args = [builder.load(source, builder.offset(array, index, source.size), 1) for array in inputs]
        args = [builder.resize(arg, case.source) if arg.type.is_int else arg for arg in args]
        attrs = {"predicate": case.predicate} if case.predicate else {}
        value = builder.op(case.op, *args, type=case.result, **attrs)
        value = builder.resize(value, result) if result.is_int else value
        builder.store(builder.offset(output, index, result.size), value, 1)
        following = builder.op("add", index, 1)
        return builder.compare("ult", following, count), [following]

    builder.loop([Const(I64, 0)], step)
    builder.end("return")
    make_total(function)


def lowered(cases):
    reader = ModuleReader("", device_library("shader").read_text)
    module, done = reader.module, set()
    for case in cases:
        add_loop(module, case)
    while waiting := [f for f in reader.read().definitions if f not in done and "native" not in f.attrs]:
        for function in waiting:
            make_total(function)
            lower_floats(function, Routines(module, reader.library_function))
        done.update(waiting)
    verify(module)
    return module


def imitate(device, module):
    """Makes the ops that the device has no feature for as wrong as they may be, and keeps only the arms for it."""
    widened_halves = module.variables["widened"] = Variable(
        "widened", "global", F32.size << 16, F32.size, ["read_only"]
    )
    widened_halves.data = np.arange(1 << 16, dtype="u2").view("f2").astype("f4").tobytes()

    def rule(builder, instr):
        if instr.op == "feature":
            return Const(I1, Feature(instr.attrs["bit"]) in device.features)
        if instr.op == "unpack_half":
            half = builder.op("and", instr.args[0], 0xFFFF)
            return builder.load(F32, builder.offset(widened_halves, half, F32.size))
        if device.gives_up and instr.op == "call" and re.search(r"software_(fdiv|sqrt)", instr.args[0].name):
            return Const(instr.type, 0)
        fused, exact = (Feature[f"{name}_{64 if instr.type is F64 else 32}"] for name in ("FUSED", "DIVISION"))
        if instr.op == "fma" and fused not in device.features:
            return builder.op("fadd", builder.op("fmul", *instr.args[:2]), instr.args[2])
        if instr.op in ("fdiv", "sqrt") and exact not in device.features:
            whole = integer(instr.type.bits)
            bits = builder.bitcast(builder.like(instr, instr.args), whole)
            noise = builder.op("urem", builder.bitcast(instr.args[-1], whole), 2 * device.error + 1)
            return builder.bitcast(builder.op("add", bits, builder.op("sub", noise, device.error)), instr.type)
        return None

    for function in module.definitions:
        if device.flushes and "exported" not in function.attrs:
            flush_denormals(function)
        rewrite(function, rule)
        simplify(function)
    remove_unused_symbols(module, [function for function in module.definitions if "exported" in function.attrs])
    return module


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Gives a function that runs a case on a device, or with None as it was written."""

    @cache
    def library(device):
        if device is None:
            module = Module()
            for case in SINGLES_AND_DOUBLES:
                add_loop(module, case)
        else:
            cases = SINGLES_AND_DOUBLES + HALVES if device in (BARE, COMPLETE) else BY_FEATURE
            module = imitate(device, lowered(cases))
        target, folder = resolve("portable"), tmp_path_factory.mktemp("floats")
        text = codegen.to_llvm(module, target, False).replace("define hidden", "define")
        text = text.replace(" half", " i16").replace(" bfloat", " i16")  # They are only moved.
        (folder / "cases.o").write_bytes(codegen.load(text, target, False).object())
        execute([*host_toolchain().driver(), "-shared", "cases.o", "-o", "cases.so"], cwd=folder)
        return ctypes.CDLL(folder / "cases.so")

    def run(device, case, operands):
        results = np.empty(len(operands[0]), dtype_of(case.result))
        arrays = (ctypes.c_void_p(array.ctypes.data) for array in (results, *operands))
        library(device)[str(case)](ctypes.c_int64(len(results)), *arrays)
        return results

    return run


def dtype_of(type):
    return NUMPY.get(type) or ("V16" if type is I128 else f"i{stored(type).size}")


def runs_of_bits(random, count):
    """Words with long runs of zeros or ones, which make ties, carries and cancellation common."""
    words = random.integers(0, 1 << 64, count, np.uint64)
    for _ in range(2):
        low, high = (np.uint64(1) << random.integers(0, 64, count, np.uint64) for _ in range(2))
        run = (low - 1) ^ (high - 1)
        words = np.choose(random.integers(0, 3, count), [words, words | run, words & ~run])
    return words


@cache
def operands_of(type, arity):
    random = np.random.default_rng(arity)
    if type.is_int:
        words = runs_of_bits(random, 2 * SAMPLES).view(np.int64) >> random.integers(0, 64, 2 * SAMPLES)
        return (words.view("V16") if type is I128 else words.astype(dtype_of(type)),)
    real, whole, info = NUMPY[type], f"u{type.size}", ml_dtypes.finfo(NUMPY[type])
    marks = [0, info.smallest_normal, 0.5, 1, 1.5, 2, 2.5, 2.0**info.nmant, 65520, 2.0**-25, 2.0**-102, 2.0**63, np.inf]
    edges = (np.array(marks).astype(real).view(whole)[:, None] + np.array([-1, 0, 1]).astype(whole)).view(real).ravel()
    corners = [grid.ravel() for grid in np.meshgrid(*[np.concatenate([edges, -edges])] * arity)]

    def anything():
        return (runs_of_bits(random, SAMPLES) >> np.uint64(64 - type.bits)).astype(whole).view(real)

    def near(exponent):
        fraction = 1 + (runs_of_bits(random, SAMPLES) >> np.uint64(64 - info.nmant)) / 2.0**info.nmant
        spread = random.integers(-info.nmant - 3, info.nmant + 4, SAMPLES)
        return np.ldexp(fraction * random.choice([-1, 1], SAMPLES), exponent + spread).astype(real)

    def beside(values):
        return (values.view(whole) + random.integers(-2, 3, SAMPLES).astype(whole)).view(real)

    x, y, tiny = near(0), near(0), near(info.minexp)
    groups = [
        corners,
        (anything(), anything(), anything()),
        (x, y, near(0)),
        (tiny, y, near(info.minexp)),
        (x, beside(-x), anything()),
        (beside(x * x), x, near(0)),
        (x, y, beside(-x * y)),
        (near(info.minexp // 2), near(info.minexp // 2), tiny),
        (near(info.maxexp), y, near(info.maxexp)),
    ]
    return tuple(np.concatenate([group[index] for group in groups]) for index in range(arity))


def assert_same(case, operands, got, expected):
    bits = f"V{got.itemsize}" if case.result is I128 else f"u{got.itemsize}"
    same = got.view(bits) == expected.view(bits)
    if case.result.is_float:
        same |= np.isnan(got) & np.isnan(expected)
    if case.op in ("fmin", "fmax"):
        same |= (got == expected) | np.isnan(operands[0]) & np.isnan(operands[1])
    index = np.argmin(same)
    assert same[index], f"{case} of {[x[index] for x in operands]} is {expected[index]}, not {got[index]}"


@pytest.mark.parametrize("device", [BARE, COMPLETE], ids=["bare", "complete"])
def test_floats_and_doubles_are_the_hardwares(build, device):
    for case in SINGLES_AND_DOUBLES:
        operands = operands_of(case.source, case.arity)
        assert_same(case, operands, build(device, case, operands), build(None, case, operands))


@pytest.mark.parametrize("name", OTHERS)
def test_results_are_exact_however_the_device_estimates_or_flushes(build, name):
    device = OTHERS[name]
    for case in BY_FEATURE:
        if not (device.flushes and case.op == "fma"):
            operands = operands_of(case.source, case.arity)
            assert_same(case, operands, build(device, case, operands), build(None, case, operands))


@pytest.mark.parametrize("op", ["fdiv", "sqrt"])
def test_ordinary_operands_seldom_need_integers(build, op):
    case = Case(op, F32, F32)
    operands = np.exp(np.random.default_rng(0).uniform(-30, 30, (case.arity, 1_000_000))).astype(np.float32)
    operands[:, 0] = np.inf  # which does
    results = build(Device(ESTIMATING, error=3, gives_up=True), case, operands)
    assert results[0] == 0 and np.count_nonzero(results == 0) < 20


def nearest(value, type, error=0.0):
    """Rounds doubles in one step. The sign of `error` says which way a tie really lies."""
    info = ml_dtypes.finfo(NUMPY[type])
    unit = np.ldexp(1.0, np.maximum(np.frexp(value)[1] - 1, info.minexp) - info.nmant)
    units = value / unit
    is_near_tie = (units - np.floor(units) == 0.5) & (error != 0)
    return (np.rint(np.where(is_near_tie, units + np.sign(error) / 4, units)) * unit).astype(NUMPY[type])


def reference_for_halves(case, x, y=None, z=None):
    if case.op == "fcmp":
        return (x < y).astype(np.int8)
    if case.op == "fma":
        total = x * y + z
        return nearest(total, case.result, np.where(abs(x * y) > abs(z), x * y - total + z, z - total + x * y))
    return nearest(ON_HALVES.get(case.op, np.positive)(*([x] if y is None else [x, y])), case.result)


@pytest.mark.parametrize("device", [BARE, COMPLETE], ids=["bare", "complete"])
def test_halves_round_once(build, device):
    for case in HALVES:
        operands = operands_of(case.source, case.arity)
        if case.source.bits == 16 and case.arity == 1:
            operands = (np.arange(1 << 16).astype("u2").view(dtype_of(case.source)),)
        expected = reference_for_halves(case, *(operand.astype(np.float64) for operand in operands))
        assert_same(case, operands, build(device, case, operands), expected)


def test_only_floats_are_computed_with_on_a_device_without_doubles():
    module = imitate(BARE, lowered(SINGLES_AND_DOUBLES + HALVES))
    for function in module.definitions:
        allowed = set() if "native" in function.attrs else {"phi", "select", "load", "store", "bitcast"}
        for instr in function.instructions():
            if {instr.type, *(arg.type for arg in instr.args)} & {F16, BF16, F64}:
                assert instr.op in allowed, f"{function.name} has {instr}"


def test_the_software_is_exact_on_a_driver(cuda):
    source = """
        #include "numbers.h"
        int main() {
          check_denormals<double>(), check_doubles(), check_multiply_add<float>(), check_division<float>();
          check_sqrt<float>(), puts("exact");
        }
    """
    target = VULKAN.with_variables(HEDDLE_SHADER_WITHOUT="float64,division_32")
    assert cuda.run(source, target, flags=["-I", PACKAGE / "toolkit" / "self_test"]).stdout == "exact\n"
