"""Assignments, branches, loops, jumps and barriers."""

from __future__ import annotations

from collections.abc import Callable

from fuzz import indices
from fuzz.context import Context, Index, Level, Variable
from fuzz.expressions import bounded, condition, value
from fuzz.scalars import FLOATS, I32, INTEGERS, U32, VECTORS, Type, convert, storable
from fuzz.tree import Body, Statement

MAX_TRIPS = 5


def assignable(context: Context, level: Level) -> list[Variable]:
    """The variables that stay as uniform as declared if given a value of this level here."""
    return [it for it in context.scope.variables if it.level.admits(level) and it.level.admits(context.control)]


def keep(context: Context, result: str, kind: Type, level: Level = Level.THREAD) -> str:
    """A line that makes a result matter."""
    if context.chance(0.3):
        return f"observe(hash, {result});"
    variable = context.pick(*assignable(context, level))
    return assign(context, variable, convert(result, kind, variable.type))


def assign(context: Context, variable: Variable, new: str) -> str:
    name, kind = variable.name, variable.type
    if context.chance(0.5):  # Carried round a loop, it is an induction variable or a reduction.
        new = f"{name} + {new}" if kind in FLOATS else f"({kind})(({kind.wrapping}){name} + ({kind.wrapping}){new})"
    return f"{name} = {storable(new, kind)};"


def assignment(context: Context) -> Statement:
    variable = context.pick(*assignable(context, Level.BLOCK))
    return Statement(assign(context, variable, value(context, variable.type, context.level(variable.level))))


def observation(context: Context) -> Statement:
    return Statement(f"observe(hash, {value(context, context.pick(*INTEGERS, *FLOATS))});")


def call(context: Context) -> Statement:
    """Of a function that is not inlined, and has a loop and two returns of its own."""
    start, limit = value(context, U32, context.level(), 1), bounded(context, 9, context.level())
    return Statement(keep(context, f"collatz({start}, {limit})", U32))


def branch(context: Context) -> Statement | None:
    if not context.may_nest:
        return None
    level = context.level()
    inner = context.under(level)
    otherwise = ["} else {", inner.body()] if context.chance(0.5) else []
    return Statement(f"if {condition(context, level)} {{", inner.body(), *otherwise, "}")


def switch(context: Context) -> Statement | None:
    if not context.may_nest:
        return None
    level, cases = context.level(), context.rng.randint(3, 6)
    inner = context.under(level).leaving_by("break;")
    parts = [f"switch ({bounded(context, cases, level)}) {{"]
    labels = [f"case {case}:" for case in range(cases)] + ["default:"]
    for label in context.rng.sample(labels, context.rng.randint(2, 4)):
        parts += [f"{label} {{", inner.body(), context.pick("} break;", "}")]
    return Statement(*parts, "}")


def loop(context: Context) -> Statement | None:
    return counted_loop(context, context.level(), Context.body) if context.may_nest else None


def barrier_loop(context: Context) -> Statement | None:
    """By chance alone, few loops would be uniform enough for a barrier and also get one."""
    if context.control != Level.BLOCK or not context.may_nest:
        return None

    def body(inner: Context) -> Body:
        leaving = early_return(inner) if inner.chance(0.3) else None
        return [*inner.body(), *filter(None, [leaving, barrier(inner)]), *inner.body()]

    return counted_loop(context, Level.BLOCK, body)


def counted_loop(context: Context, level: Level, body: Callable[[Context], Body]) -> Statement:
    """Its level covers its exits too, so a loop with a uniform bound may still be left lane by lane."""
    i = context.scope.name("k")
    trips = context.pick(
        bounded(context, MAX_TRIPS + 1, context.level(level)),
        bounded(context, MAX_TRIPS + 1, level),
        str(context.rng.randint(2, MAX_TRIPS)),
    )
    inner = context.under(level).leaving_by("break;", "continue;")
    inner = inner.counting(Index(i, MAX_TRIPS + 2, Level.BLOCK))
    opening, closing = context.pick(
        (f"for (; {i} < {trips}; ++{i}) {{", "}"),
        (f"for (; {i} < {MAX_TRIPS} && {condition(inner, level)}; ++{i}) {{", "}"),
        (f"while ({i}++ < {trips}) {{", "}"),
        ("do {", f"}} while (++{i} < {trips});"),
    )
    return Statement(
        "{",
        f"{context.pick('int', 'int', 'u32', 'size_t', 'u8')} {i} = 0;",
        context.pick("", "#pragma unroll 1"),
        opening,
        body(inner),
        closing,
        [Statement(keep(context, f"(i32){i}", I32, level))],
        "}",
    )


def strided_loop(context: Context) -> Statement | None:
    """The block-stride idiom, by an index or by a pointer."""
    if not context.may_nest:
        return None
    i, end, kind = context.scope.name("k"), context.rng.randint(20, 90), context.pick(*INTEGERS, *VECTORS)
    start = indices.coordinate(context, Level.THREAD).text
    step = context.pick("threads", "32", "17", "blockDim.x + 16")
    inner = context.under(Level.THREAD).leaving_by("break;", "continue;")
    if context.chance(0.5):
        opening = f"for ({context.pick('int', 'u32', 'size_t')} {i} = {start}; {i} < {end}; {i} += {step}) {{"
        return Statement(opening, inner.counting(Index(i, end)).body(), "}")
    source = f"(const {kind}*)input"
    opening = f"for (const {kind}* {i} = {source} + {start}; {i} < {source} + {end}; {i} += {step}) {{"
    return Statement(opening, [Statement(keep(inner, f"{i}[0]", kind))], inner.body(), "}")


def irreducible_loop(context: Context) -> Statement | None:
    if not context.may_nest:
        return None
    level = context.level()
    i, top, middle = (context.scope.name(stem) for stem in ("k", "top", "middle"))
    inner = context.under(level).counting(Index(i, MAX_TRIPS, Level.BLOCK))
    return Statement(
        "{",
        f"int {i} = 0;",
        f"if {condition(context, context.level(level))} goto {middle};",
        f"{top}: {{",
        inner.leaving_by(f"goto {middle};").body(),
        "}",
        f"{middle}: {{",
        inner.body(),
        "}",
        f"if (++{i} < {context.rng.randint(2, MAX_TRIPS)} && {condition(inner, level)}) goto {top};",
        [Statement(keep(context, i, I32, level))],
        "}",
    )


def labelled_block(context: Context) -> Statement | None:
    """Somewhere for a `goto` to land, however deep inside it starts."""
    if not context.may_nest:
        return None
    label = context.scope.name("done")
    inner = context.under(context.level()).leaving_by(f"goto {label};")
    return Statement("{", inner.body(), inner.body(), "}", f"{label}:;")


def jump(context: Context) -> Statement | None:
    """Only where it splits no group of threads that the code it skips relies on."""
    level = context.level()
    inner = context.under(level)
    allowed = [it for it in context.jumps if (it.control, it.mask) == (inner.control, inner.mask)]
    if not allowed:
        return None
    return Statement(f"if {condition(context, level)} {{", [assignment(inner)], context.pick(*allowed).text, "}")


def farewell(context: Context) -> list[str]:
    return [f"observe(hash, {value(context, U32, depth=1)});", "result[gid] = hash;", "return;"]


def rarely(context: Context, level: Level) -> str:
    """Returns are rare, or few threads would reach the rest of the kernel."""
    return f"({condition(context, level)} && {bounded(context, 3, level, 0)} == 1)"


def early_return(context: Context) -> Statement | None:
    """A barrier waits only for the threads that have not returned."""
    level = context.level()
    inner = context.under(level)
    if inner.control > Level.WARP and not context.may_return_alone:
        return None
    before = inner.body() if context.may_nest and context.chance(0.5) else []
    return Statement(f"if {rarely(context, level)} {{", before, *farewell(context), "}")


def barrier(context: Context) -> Statement | None:
    if context.control != Level.BLOCK:
        return None
    if context.chance(0.4):
        return Statement("__syncthreads();")
    vote, predicate = context.pick("count", "and", "or"), condition(context, context.level())
    ballot = f"__syncthreads_{vote}{predicate}"
    return Statement(keep(context, ballot if vote == "count" else f"(i32)({ballot} != 0)", I32, Level.BLOCK))
