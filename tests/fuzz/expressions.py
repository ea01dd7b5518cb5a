"""Expressions of a given type on which at least the threads of a given level agree.

None has a side effect, so the order of evaluation cannot matter. Each is a primary or a cast expression,
so it can be an operand without more brackets.
"""

from __future__ import annotations

from fuzz import indices
from fuzz.context import INPUT_ELEMENTS, Context, Level
from fuzz.scalars import FLOATS, I8, INTEGERS, U32, U64, VECTORS, Type, convert

DEPTH = 2  # Tame floats are at most 2^12, so products nested this deep stay far from overflow.
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


def value(context: Context, kind: Type, level: Level = Level.THREAD, depth: int = DEPTH) -> str:
    if kind in VECTORS:
        return convert(value(context, U64, level, depth), U64, kind)
    if depth <= 0 or context.chance(0.25):
        return leaf(context, kind, level, depth)
    if context.chance(0.1):
        first, second = (value(context, kind, context.level(level), depth - 1) for _ in range(2))
        return f"({condition(context, level, depth - 1)} ? {first} : {second})"
    if context.chance(0.15):
        source = context.pick(*INTEGERS, *FLOATS)
        return convert(value(context, source, level, depth - 1), source, kind)
    return (float_operation if kind in FLOATS else integer_operation)(context, kind, level, depth - 1)


def leaf(context: Context, kind: Type, level: Level, depth: int) -> str:
    variables = [it for it in context.scope.variables if level.admits(it.level)]
    choice = context.rng.random()
    if choice < 0.45 and variables:
        exact = [it for it in variables if it.level == level]
        variable = context.pick(*variables, *exact * 2)
        return convert(variable.name, variable.type, kind)
    if choice < 0.65:
        return f"({kind}){indices.coordinate(context, level).text}"
    if choice < 0.7:
        return convert("salt", U32, kind)
    return convert(*load(context, level, depth), kind)


def constant(context: Context, kind: Type) -> str:
    if kind in FLOATS:
        return f"({kind}){context.pick(0.0, 1.0, -2.0, 0.5, 0.1, 3.0, -1e-3)}"
    sign = 1 << kind.bits - 1
    edges = (0, 1, sign - 1, sign, 2 * sign - 1)
    bits = context.pick(context.pick(*edges), context.rng.randint(2, 40), context.rng.getrandbits(kind.bits))
    return f"({kind}){bits:#x}u"


def operands(context: Context, kind: Type, level: Level, depth: int) -> list[str]:
    """One of the full level and one that is often more uniform, in either order."""
    other = constant(context, kind) if context.chance(0.3) else value(context, kind, context.level(level), depth)
    return context.rng.sample([value(context, kind, level, depth), other], 2)


def integer_operation(context: Context, kind: Type, level: Level, depth: int) -> str:
    a, b = operands(context, kind, level, depth)
    wide, suffix = kind.wrapping, "ll" if kind.bits == 64 else ""
    shift = context.pick(str(context.rng.randrange(kind.bits)), f"({b} & {wide.bits - 1})")
    common = [f"(({wide}){a} {operator} ({wide}){b})" for operator in "++--**^^&|"]
    result = context.pick(
        *common,
        f"(({wide}){a} << {shift})",
        f"({a} >> {shift})",
        f"({a} {context.pick('/', '%')} {context.pick(2, 3, 7, 10, 16, 100)})",
        f"{context.pick('quotient', 'modulo')}<{kind}>({a}, {b})",
        f"{context.pick('least', 'greatest')}<{kind}>({a}, {b})",
        f"({a} {context.pick(*COMPARISONS)} {b})",
        context.pick(
            f"{context.pick('__popc', '__clz', '__ffs', '__brev')}{suffix}(({wide}){a})",
            f"{'__umul64hi' if suffix else '__umulhi'}(({wide}){a}, ({wide}){b})",
            f"__funnelshift_l((u32){a}, salt, (u32){b})",
            f"__byte_perm((u32){a}, salt, (u32){b} & 0x7777)",
        ),
    )
    return f"({kind}){result}"


def float_operation(context: Context, kind: Type, level: Level, depth: int) -> str:
    """No plain product is inexact, so it cannot matter which multiply-adds a compiler contracts."""
    a, b = operands(context, kind, level, depth)
    f = "f" if kind.bits == 32 else ""
    first, second = (leaf(context, I8, level, 0) for _ in range(2))
    return context.pick(
        f"({a} + {b})",
        f"({a} - {b})",
        f"multiply({a}, {b})",
        f"fma{f}({a}, {b}, {leaf(context, kind, level, 0)})",
        f"(({kind}){first} * ({kind})({second} >> 3) + {a})",
        f"divide({a}, fabs{f}({b}) + 1)",
        f"sqrt{f}(fabs{f}({a}))",
        f"{context.pick('floor', 'ceil', 'trunc', 'rint')}{f}({a})",
    )


def condition(context: Context, level: Level, depth: int = 1) -> str:
    """Mostly ones that go both ways often; a comparison of two random words seldom does."""
    choice = context.rng.random()
    if choice < 0.15 and depth > 0:
        first, second = condition(context, level, 0), condition(context, context.level(level), 0)
        return f"({first} {context.pick('&&', '||')} {second})"
    if choice < 0.45:
        coordinate = indices.coordinate(context, level)
        limit = context.pick("small", context.rng.randint(0, min(coordinate.bound - 1, 40)))
        return f"({coordinate.text} {context.pick(*COMPARISONS)} {limit})"
    if choice < 0.85:
        return f"({bounded(context, context.pick(2, 2, 3, 4, 5), level, depth)} {context.pick('==', '!=')} 0)"
    a, b = operands(context, context.pick(*INTEGERS, *FLOATS), level, 0)
    return f"({a} {context.pick(*COMPARISONS[:4])} {b})"


def bounded(context: Context, bound: int, level: Level, depth: int = 1) -> str:
    """An `int` in [0, bound)."""
    return f"(int)({value(context, U32, level, depth)} % {bound})"


def index(context: Context, size: int, level: Level, depth: int = 1) -> str:
    if depth > 0 and context.chance(0.25):
        return bounded(context, size, level, depth - 1)
    return indices.pattern(context, level).below(size)


def own_element(context: Context, name: str, template: str, depth: int = 0) -> str:
    slot = indices.coordinate(context, context.level()).below(indices.SLOTS)
    if depth > 0:
        slot = bounded(context, indices.SLOTS, context.level(), depth - 1)
    return f"{name}[{template.format(slot=f'({slot})')}]"


def load(context: Context, level: Level, depth: int) -> tuple[str, Type]:
    scope = context.scope
    arrays = [array for array in scope.exchanges if array != context.writing]
    if level == Level.THREAD:
        arrays += scope.private
    if arrays and context.chance(0.55):
        array = context.pick(*arrays)
        return f"{array.name}[{index(context, array.size, context.level(level), depth)}]", array.type
    if level == Level.THREAD and scope.regions and context.chance(0.2):
        region = context.pick(*scope.regions)
        element = own_element(context, region.name, region.index)
        return f"({region.guard} ? {element} : {region.type}())" if region.guard else element, region.type
    kind = context.pick(*INTEGERS, *VECTORS)
    source = f"((const {kind}*)input)"
    if level == Level.THREAD and context.chance(0.15):
        i, k = context.pick("ugid", "threadIdx.x", "zgid"), context.pick(1, 1, 2, 5, 33)
        return f"({i} >= {k} ? {source}[{i} - {k}] : {kind}())", kind
    if kind in INTEGERS and context.chance(0.15):
        first = index(context, INPUT_ELEMENTS - 8, level, depth)
        fields = context.rng.sample(range(8), context.rng.randint(2, 5))
        terms = (f"({kind.wrapping})({source} + {first})[{field}] * {2 * field + 1}" for field in fields)
        return f"({kind})({' + '.join(terms)})", kind
    if level == Level.THREAD and context.chance(0.1):
        x = f"min(max((int)threadIdx.x + {context.rng.randint(-2, 2)}, 0), {context.pick(6, 15, 31)})"
        return f"{source}[(int)(threadIdx.y & 7) * (int)(32 + salt % 2) + {x}]", kind
    return f"{source}[{index(context, INPUT_ELEMENTS, level, depth)}]", kind
