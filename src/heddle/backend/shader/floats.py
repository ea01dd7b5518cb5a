"""Gives a shader CUDA's floating point, whatever its device has.

Needs scalar code that is total. Afterwards f16, bf16 and f64 values are only moved, and f32 meets only the ops that
every device rounds correctly. The rest are calls: of `native` routines, which use the device's own op where a feature
vouches for it, and of the software in `native/device/software_floats/`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from heddle.backend.shader.abi import Feature
from heddle.backend.shader.routines import Routines, by_feature
from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Const, Function, Instr, Value, is_op, unsigned
from heddle.ir.types import BF16, F16, F32, F64, I1, I32, I64, Type, integer
from heddle.llvm.inline_ptx.rounding import half_multiply_add, rounded_sum

_ROUNDED_ONCE, _DIRECTED = ("fma", "fdiv", "sqrt"), ("floor", "ceil")
_TO_WHOLE = (*_DIRECTED, "ftrunc", "rint")
_ARITHMETIC = frozenset("fadd fsub fmul fmin fmax fminimum fmaximum floor ceil ftrunc rint round fcmp".split())
_FROM_INTEGER, _TO_INTEGER, _RESIZING = ("sitofp", "uitofp"), ("fptosi", "fptoui"), ("fpext", "fptrunc")
_COMPUTING = _ARITHMETIC.union(_ROUNDED_ONCE, _FROM_INTEGER, _TO_INTEGER, _RESIZING)
_HALVES = (F16, BF16)
_I128 = integer(128)
_SMALLEST_NORMAL = 1 << 23
_FUSED = {F32: Feature.FUSED_32, F64: Feature.FUSED_64}
_DIVISION = {F32: Feature.DIVISION_32, F64: Feature.DIVISION_64}


def lower_floats(function: Function, routines: Routines) -> None:
    """Each step may build ops that a later one lowers."""
    rewrite(function, partial(_use_common_integers, routines))
    rewrite(function, partial(_widen_halves, routines))
    rewrite(function, _expand_derived)
    rewrite(function, partial(_estimate_inverse_roots, routines))
    rewrite(function, partial(_call_native, routines))


def _bits(builder: Builder, value: Value) -> Value:
    return builder.bitcast(value, integer(value.type.bits))


def _reinterpret(builder: Builder, bits: Value, type: Type) -> Value:
    return builder.bitcast(builder.resize(bits, integer(type.bits)), type)


def _software(routines: Routines, builder: Builder, name: str, *args: Value) -> Value:
    """The library takes and gives bits, in words of 32 or more."""
    words = (builder.resize(_bits(builder, arg), integer(max(arg.type.bits, 32))) for arg in args)
    return routines.library(builder, f"software_{name}", *words)


def _convert_in_software(routines: Routines, builder: Builder, value: Value, type: Type) -> Value:
    return _reinterpret(builder, _software(routines, builder, f"{value.type}_to_{type}", value), type)


def _from_integer_in_software(routines: Routines, builder: Builder, value: Value, signed: bool, type: Type) -> Value:
    """Gives bits. The library converts magnitudes."""
    value = builder.resize(value, I64 if value.type.bits <= 64 else _I128, signed)
    bits = _software(routines, builder, f"{value.type}_to_{type}", builder.op("abs", value) if signed else value)
    if not signed:
        return bits
    return builder.op("select", builder.compare("slt", value, 0), builder.op("or", bits, 1 << type.bits - 1), bits)


# Conversions with integers of other widths than 32 and 64, and between integers and halves


def _use_common_integers(routines: Routines, builder: Builder, instr: Instr) -> Value | None:
    if instr.op in _TO_INTEGER:
        return _to_integer(routines, builder, instr)
    if instr.op in _FROM_INTEGER:
        return _from_integer(routines, builder, instr)
    return None


def _common_integer(type: Type) -> Type:
    return I32 if type.bits <= 32 else I64


def _to_integer(routines: Routines, builder: Builder, instr: Instr) -> Value:
    value = instr.args[0]
    if value.type in _HALVES:
        value = builder.op("fpext", value, type=F32)
    if instr.type.bits <= 64:
        return builder.resize(builder.like(instr, [value], _common_integer(instr.type)), instr.type)
    double = value if value.type is F64 else builder.op("fpext", value, type=F64)
    return builder.resize(_convert_in_software(routines, builder, double, _I128), instr.type)


def _from_integer(routines: Routines, builder: Builder, instr: Instr) -> Value:
    value, signed = instr.args[0], instr.op == "sitofp"
    # An integer that f32 must round is infinite as f16. As bf16 it would be rounded twice.
    first = F32 if instr.type is F16 or (instr.type is BF16 and value.type.bits <= 24) else instr.type
    if first is BF16 or value.type.bits > 64:
        result = _reinterpret(builder, _from_integer_in_software(routines, builder, value, signed, first), first)
    else:
        result = builder.like(instr, [builder.resize(value, _common_integer(value.type), signed)], first)
    return result if first is instr.type else builder.op("fptrunc", result, type=instr.type)


# Halves


def _widen_halves(routines: Routines, builder: Builder, instr: Instr) -> Value | None:
    """f32 has over twice their precision, so rounding to it first spoils no result but an fma's (Figueroa, 1995)."""
    if instr.op not in _COMPUTING or not {instr.type, instr.args[0].type}.intersection(_HALVES):
        return None
    if instr.op == "fptrunc":
        return _convert_in_software(routines, builder, instr.args[0], instr.type)
    args = [_widen(builder, arg) for arg in instr.args]
    if instr.op == "fpext":
        return args[0] if instr.type is F32 else builder.like(instr, args)
    if instr.op == "fcmp":
        return builder.like(instr, args)
    if instr.op != "fma":
        wide = builder.op(instr.op, *args)
    elif instr.type is F16:
        wide = rounded_sum(builder, builder.op("fmul", *args[:2]), args[2], "odd")
    else:
        wide = half_multiply_add(builder, *args)
    return _convert_in_software(routines, builder, wide, instr.type)


def _widen(builder: Builder, half: Value) -> Value:
    bits = builder.resize(_bits(builder, half), I32)
    if half.type is F16:
        return builder.op("unpack_half", bits, type=F32)
    return builder.bitcast(builder.op("shl", bits, 16, bounded=True), F32)


# Ops that are made of others


def _expand_derived(builder: Builder, instr: Instr) -> Value | None:
    match instr.op:
        case "copysign":
            return _copysign(builder, *instr.args)
        case "fneg" if instr.type is not F32:
            return builder.bitcast(builder.op("xor", _bits(builder, instr.args[0]), _sign_bit(instr.type)), instr.type)
        case "fabs" if instr.type is not F32:
            return builder.bitcast(_magnitude(builder, _bits(builder, instr.args[0])), instr.type)
        case "round":
            under_half = Const(instr.type, (unsigned(Const.of_float(instr.type, 0.5)) or 0) - 1)
            return builder.op("ftrunc", builder.op("fadd", *instr.args, _copysign(builder, under_half, *instr.args)))
        case "fminimum" | "fmaximum":
            return _strict_extreme(builder, instr.op == "fmaximum", *instr.args)
    return None


def _sign_bit(type: Type) -> int:
    return 1 << type.bits - 1


def _magnitude(builder: Builder, bits: Value) -> Value:
    return builder.op("and", bits, _sign_bit(bits.type) - 1)


def _copysign(builder: Builder, magnitude: Value, sign: Value) -> Value:
    sign = builder.op("and", _bits(builder, sign), _sign_bit(sign.type))
    return builder.bitcast(builder.op("or", _magnitude(builder, _bits(builder, magnitude)), sign), magnitude.type)


def _strict_extreme(builder: Builder, largest: bool, x: Value, y: Value) -> Value:
    """A NaN wins, and -0 is less than +0."""
    of_equals = builder.op("and" if largest else "or", _bits(builder, x), _bits(builder, y))
    of_others = _bits(builder, builder.op("fmax" if largest else "fmin", x, y))
    bits = builder.op("select", builder.op("fcmp", x, y, predicate="oeq"), of_equals, of_others)
    bits = builder.op("select", builder.op("fcmp", x, y, predicate="uno"), _sign_bit(x.type) - 1, bits)
    return builder.bitcast(bits, x.type)


# Ops that a device may lack


def _estimate_inverse_roots(routines: Routines, builder: Builder, instr: Instr) -> Value | None:
    """`rsqrtf` is an approximate 1 / sqrt, which a driver makes one instruction if it sees both ops."""
    if "approximate" not in instr.attrs or instr.args[0] != Const.of_float(F32, 1):
        return None
    if not (root := is_op(instr.args[1], "sqrt")):
        return None

    def body(inner: Builder, x: Value) -> Value:
        return _reciprocal_estimate(inner, inner.op("sqrt", x))

    return routines.call(builder, "rsqrt", F32, root.args, body, native=True, pure=True)


def _reciprocal_estimate(builder: Builder, value: Value) -> Value:
    return builder.op("fdiv", Const.of_float(value.type, 1), value, approximate=True)


def _call_native(routines: Routines, builder: Builder, instr: Instr) -> Value | None:
    if instr.op not in _COMPUTING:
        return None
    source = instr.args[0].type
    if F64 not in (source, instr.type) and (instr.op not in _ROUNDED_ONCE + _DIRECTED or "approximate" in instr.attrs):
        return None

    def body(inner: Builder, *params: Value) -> Value:
        return _NativeRoutine(routines, inner, instr, params).build()

    name = f"{instr.attrs.get('predicate', instr.op)}.{source}.{instr.type}"
    args = [builder.bitcast(arg, _carrier(arg.type)) for arg in instr.args]
    result = routines.call(builder, name, _carrier(instr.type), args, body, native=True, pure=True)
    return builder.bitcast(result, instr.type)


def _carrier(type: Type) -> Type:
    """What holds a value where the device may have no doubles."""
    return I64 if type is F64 else type


class _NativeRoutine:
    """The ways to do one op. Each gives the result in its carrier."""

    def __init__(self, routines: Routines, builder: Builder, instr: Instr, params: Sequence[Value]) -> None:
        self.routines = routines
        self.builder = builder
        self.instr = instr
        self.params = params
        self.source = instr.args[0].type

    def build(self) -> Value:
        if F64 in (self.source, self.instr.type):
            return self._choose(Feature.FLOAT64, self._with_floats, self._on_integers)
        return self._with_floats()

    def _choose(self, feature: Feature, having: Callable[[], Value], lacking: Callable[[], Value]) -> Value:
        result = by_feature(self.builder, feature, having, lacking)
        assert result is not None
        return result

    def _with_floats(self) -> Value:
        type = self.instr.type
        if self.instr.op == "fma":
            unfused = partial(self._choose, Feature.FLOAT64, self._through_doubles, self._on_integers)
            return self._choose(_FUSED[type], self._directly, unfused if type is F32 else self._on_integers)
        if self.instr.op in _ROUNDED_ONCE:
            estimated = partial(self._choose, _FUSED[type], self._refined, self._on_integers)
            return self._choose(_DIVISION[type], self._directly, estimated)
        if self.instr.op in _RESIZING or (self.instr.op in _DIRECTED and type is F32):
            return self._choose(Feature.DENORMAL_CONTROL, self._directly, self._sparing_denormals)
        if self.instr.op in _TO_WHOLE:  # Without AVX-512, lavapipe gets ties and large doubles wrong.
            return self._choose(Feature.SHORT_CUTS, self._on_integers, self._directly)
        return self._directly()

    def _operands(self) -> list[Value]:
        return [self.builder.bitcast(param, self.source) for param in self.params]

    def _carry(self, result: Value) -> Value:
        return self.builder.bitcast(result, _carrier(self.instr.type))

    def _library(self, name: str, *args: Value) -> Value:
        bits = _software(self.routines, self.builder, name, *args)
        return _reinterpret(self.builder, bits, _carrier(self.instr.type))

    def _directly(self) -> Value:
        attrs = {key: value for key, value in self.instr.attrs.items() if key in ("predicate", "bounded")}
        return self._carry(self.builder.op(self.instr.op, *self._operands(), type=self.instr.type, **attrs))

    def _sparing_denormals(self) -> Value:
        builder, op, (x,) = self.builder, self.instr.op, self._operands()
        if op in _DIRECTED:
            return builder.op(op, _raised(builder, x))
        return self._carry((_extend_sparing_denormals if op == "fpext" else _narrow_sparing_denormals)(builder, x))

    def _through_doubles(self) -> Value:
        builder = self.builder
        x, y, z = (builder.op("fpext", param, type=F64) for param in self.params)
        return builder.op("fptrunc", rounded_sum(builder, builder.op("fmul", x, y), z, "odd"), type=F32)

    def _refined(self) -> Value:
        builder, last = self.builder, self._operands()[-1]
        divisor = builder.op("sqrt", last) if self.instr.op == "sqrt" else last
        estimate = _reciprocal_estimate(builder, divisor)
        return self._library(f"refined_{self.instr.op}_{self.source}", *self.params, estimate)

    def _on_integers(self) -> Value:
        builder, op, (first, *rest) = self.builder, self.instr.op, self.params
        if op == "fcmp":
            return _compare_doubles(builder, self.instr.attrs["predicate"], first, *rest)
        if op == "fsub":
            return self._library("fadd_f64", first, builder.op("xor", *rest, _sign_bit(F64)))
        if op in _FROM_INTEGER:
            return _from_integer_in_software(self.routines, builder, first, op == "sitofp", F64)
        if op in _TO_INTEGER:
            return self._library("f64_to_i64", first)
        if op in _RESIZING:
            return self._library(f"{self.source}_to_{self.instr.type}", first)
        return self._library(f"{op}_{self.source}", first, *rest)


def _is_denormal(builder: Builder, x: Value) -> Value:
    return builder.compare("ult", builder.op("sub", _magnitude(builder, _bits(builder, x)), 1), _SMALLEST_NORMAL - 1)


def _raised(builder: Builder, x: Value) -> Value:
    """Makes a denormal float a small normal one, which has the same floor and ceiling."""
    bits = _bits(builder, x)
    bits = builder.op("select", _is_denormal(builder, x), builder.op("or", bits, _SMALLEST_NORMAL), bits)
    return builder.bitcast(bits, F32)


def _extend_sparing_denormals(builder: Builder, x: Value) -> Value:
    """Raising a denormal added the smallest normal float to its magnitude, and a double can take that off again."""
    wide = builder.op("fpext", _raised(builder, x), type=F64)
    lowered = builder.op("fsub", wide, _copysign(builder, Const.of_float(F64, 2.0**-126), wide))
    return builder.op("select", _is_denormal(builder, x), lowered, wide)


def _narrow_sparing_denormals(builder: Builder, x: Value) -> Value:
    """The last place of the double 2^-97 is that of a denormal float, so adding it rounds to one."""
    size = builder.op("fabs", x)
    denormal = builder.resize(_bits(builder, builder.op("fadd", size, Const.of_float(F64, 2.0**-97))), I32)
    sign = builder.resize(builder.op("lshr", _bits(builder, x), 32, bounded=True), I32)
    tiny = builder.bitcast(builder.op("or", denormal, builder.op("and", sign, _sign_bit(F32))), F32)
    is_tiny = builder.op("fcmp", size, Const.of_float(F64, 2.0**-126), predicate="olt")
    return builder.op("select", is_tiny, tiny, builder.op("fptrunc", x, type=F32))


def _compare_doubles(builder: Builder, predicate: str, x: Value, y: Value) -> Value:
    """Sign and magnitude, turned into two's complement, are in the order of the numbers, with both zeros equal."""
    if predicate in ("true", "false"):
        return Const(I1, predicate == "true")

    def rank(bits: Value) -> Value:
        magnitude = _magnitude(builder, bits)
        return builder.op("select", builder.compare("slt", bits, 0), builder.op("sub", 0, magnitude), magnitude)

    larger = builder.op("umax", _magnitude(builder, x), _magnitude(builder, y))
    unordered = builder.compare("ugt", larger, _bits(builder, Const.of_float(F64, float("inf"))))
    if predicate in ("ord", "uno"):
        return unordered if predicate == "uno" else builder.invert(unordered)
    relation = predicate[1:]
    holds = builder.compare(relation if relation in ("eq", "ne") else f"s{relation}", rank(x), rank(y))
    if predicate.startswith("u"):
        return builder.op("or", holds, unordered)
    return builder.op("and", holds, builder.invert(unordered))
