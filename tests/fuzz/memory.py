"""Declarations of memory, and the statements that write it."""

from __future__ import annotations

from dataclasses import replace

from fuzz import indices
from fuzz.context import INPUT_ELEMENTS, MAX_BLOCK, Array, Context, Level, Region
from fuzz.control import counted_loop, farewell, keep
from fuzz.expressions import condition, index, own_element, value
from fuzz.scalars import FLOATS, I32, INTEGERS, U32, U64, VECTORS, Type, convert, storable
from fuzz.tree import Body, Statement

MAX_BLOCKS = 8
COMMUTING_ATOMICS = ("atomicAdd", "atomicXor", "atomicOr", "atomicAnd", "atomicMin", "atomicMax")
ATOMIC_TYPES = (U32, I32, U64)


def guarded(guard: str, line: str) -> str:
    return f"if ({guard}) {line}" if guard else line


def initial(kind: Type, position: str) -> str:
    return convert(f"((const u32*)input)[{position}]", U32, kind)


def declare_region(context: Context) -> None:
    scope, kind = context.scope, context.pick(*INTEGERS, *VECTORS)
    region = Region(scope.name("global"), kind, *indices.own_in_grid(context))
    scope.declarations.append(Statement(f"{kind}* {region.name} = {scope.allocate(kind, indices.REGION_ELEMENTS)};"))
    scope.regions.append(region)


def declare_private(context: Context) -> None:
    scope, kind = context.scope, context.pick(*INTEGERS, *FLOATS, *VECTORS)
    array = Array(scope.name("own"), kind, context.pick(2, 3, 4, 7, 8, 19))
    fill = f"for (int i = 0; i < {array.size}; ++i) {array.name}[i] = {initial(kind, 'gid + i')};"
    scope.declarations.append(Statement(f"{kind} {array.name}[{array.size}];", fill))
    scope.private.append(array)


def declare_exchange(context: Context) -> None:
    """In shared memory, or in a block's own part of global memory, which a barrier orders too."""
    scope, kind = context.scope, context.pick(*INTEGERS, *FLOATS, *VECTORS)
    array = Array(scope.name("exchange"), kind, MAX_BLOCK)
    storage = f"__shared__ {kind} {array.name}[{array.size}];"
    if context.chance(0.25):
        storage = f"{kind}* {array.name} = {scope.allocate(kind, MAX_BLOCKS * array.size)} + block * {array.size};"
    fill = f"for (int i = tid; i < {array.size}; i += threads) {array.name}[i] = {initial(kind, 'block + i')};"
    scope.declarations.append(Statement(storage, fill, "__syncthreads();"))
    scope.exchanges.append(array)


def stored_value(context: Context, kind: Type) -> str:
    return storable(value(context, kind, context.pick(Level.THREAD, context.level())), kind)


def global_store(context: Context) -> Statement:
    region = context.pick(*context.scope.regions)
    element = own_element(context, region.name, region.index, context.pick(0, 1))
    return Statement(guarded(region.guard, f"{element} = {stored_value(context, region.type)};"))


def private_element(context: Context, array: Array) -> str:
    return f"{array.name}[{index(context, array.size, context.level())}]"


def private_store(context: Context) -> Statement:
    array = context.pick(*context.scope.private)
    return Statement(f"{private_element(context, array)} = {stored_value(context, array.type)};")


def private_escape(context: Context) -> Statement:
    array = context.pick(*context.scope.private)
    position = index(context, array.size, context.level())
    return Statement(f"rotate({array.name}, {array.size}, {position});")


def selected_pointer(context: Context) -> Statement:
    """An access through a pointer whose address space is known only at run time."""
    scope, region = context.scope, context.pick(*context.scope.regions)
    writes = context.chance(0.5)
    readable = [] if writes else [array for array in scope.exchanges if array != context.writing]
    array = context.pick(None, *scope.private, *readable * 2)
    kind = region.type if writes or not array else array.type
    if writes:
        places = [own_element(context, region.name, region.index)]
    else:
        places = [f"((const {kind}*)input)[{index(context, INPUT_ELEMENTS, context.level())}]"]
        if kind in FLOATS:  # The input's bits are not tame.
            places = []
    if array and array.type == kind:
        places.append(private_element(context, array))
    pointer = "&local"
    for place in places:
        pointer = f"{condition(context, context.level())} ? &{place} : {pointer}"
    if writes:
        access = [f"*chosen = {stored_value(context, kind)};", "observe(hash, local);"]
    else:
        access = [keep(context, "chosen[0]", kind)]
    return Statement(
        guarded(region.guard if writes else "", "{"),
        f"{kind} local = {stored_value(context, kind)};",
        f"{'' if writes else 'const '}{kind}* chosen = {pointer};",
        *access,
        "}",
    )


def exchange(context: Context) -> Statement | None:
    """Between two barriers nobody reads the array, and no jump skips the second."""
    if context.control != Level.BLOCK or context.writing:
        return None
    array = context.pick(*context.scope.exchanges)
    inner = replace(context, writing=array, jumps=())
    if array.type in ATOMIC_TYPES and context.chance(0.5):
        target = f"&{array.name}[{index(inner, array.size, inner.level())}]"
        write = f"{inner.pick(*COMMUTING_ATOMICS)}({target}, {value(inner, array.type)});"
    else:
        position, guard = indices.own_in_block(inner)
        write = guarded(guard, f"{array.name}[{position}] = {stored_value(inner, array.type)};")
    if context.chance(0.3):
        write = f"if {condition(inner, inner.level())} {{ {write} }}"
    meanwhile = inner.body() if context.may_nest and context.chance(0.3) else []
    read = f"{array.name}[{index(context, array.size, Level.THREAD)}]"
    return Statement(
        "__syncthreads();", write, meanwhile, "__syncthreads();", [Statement(keep(context, read, array.type))]
    )


def flagged_exit(context: Context) -> Statement | None:
    """Threads `break` out of a loop of exchanges, and a flag then has them return. What they read shows if they lag."""
    if context.control != Level.BLOCK or context.writing or not (context.may_return_alone and context.scope.exchanges):
        return None

    def outer_body(outer: Context) -> Body:
        flag = outer.scope.name("leaves")

        def body(inner: Context) -> Body:
            leaving = Statement(
                f"if ({index(inner, 7, Level.THREAD)} == 3) {{", look(), f"{flag} = true;", "break;", "}"
            )
            return list(filter(None, [leaving, exchange(inner)]))

        def look() -> Body:
            places = (f"{array.name}[{index(outer, array.size, Level.THREAD)}]" for array in outer.scope.exchanges)
            return [Statement(f"observe(hash, {place});") for place in places]

        loop = counted_loop(outer, Level.BLOCK, body)
        return [
            Statement(
                "{", f"bool {flag} = false;", [loop], f"if ({flag}) {{", *farewell(outer), "}", "__syncthreads();", "}"
            )
        ]

    return counted_loop(context, Level.BLOCK, outer_body) if context.may_nest else None


def atomic(context: Context) -> Statement:
    """Each has cells of its own, which nobody else reads, so the order of threads leaves no trace."""
    kind, size = context.pick(*ATOMIC_TYPES), context.pick(1, 4, 64)
    position, operand = index(context, size, context.level()), value(context, kind, context.level())
    target = f"{context.scope.allocate(kind, size)} + {position}"
    if context.chance(0.15):
        return Statement(f"add_by_retrying({target}, {operand});")
    if context.chance(0.15):  # Who gets which ticket varies, but their sum does not.
        return Statement(f"atomicAdd({context.scope.allocate(kind, 1)}, atomicAdd({target}, ({kind})3));")
    return Statement(f"{context.pick(*COMMUTING_ATOMICS)}({target}, {operand});")
