"""Accesses that sweep through global memory, each block taking the stretch after the last one's.

The hardware's prefetcher stops at every page, so these ask for the next one. A large result is written past the
caches, which spares reading the lines that it replaces.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial, reduce
from itertools import combinations

from heddle.backend.cpu.vector.gang import Form, Gang
from heddle.backend.cpu.vector.lines import CACHE_LINE, emit_prefetch, prefetch_next_page
from heddle.backend.cpu.vector.runs import items_in_runs
from heddle.backend.cpu.vector.windows import Window
from heddle.ir.cfg import Loop, reachable
from heddle.ir.nodes import TRUE, Block, Const, Function, Instr, Param, Value, Variable, is_op, moved_type
from heddle.ir.types import I64
from heddle.passes.addresses import values_computed_from
from heddle.passes.pointers import Spaces, strip_constant_offsets
from heddle.passes.schedule import Schedule

_SMALLEST_UNCACHED_PIECE = 16
_MAX_PREFETCHED_POINTERS = 16
_MAX_UNCACHED_POINTERS = 8
_MAX_UNCACHED_STORES = 32
_BLOCK_WIDTHS = range(32, 1025)


class Streams:
    def __init__(self, gang: Gang, kernel: Function, spaces: Spaces) -> None:
        self.gang = gang
        loops, instructions = gang.uniformity.schedule.loops, list(kernel.instructions())
        self._loop_of = loops.innermost
        self._items = {loop: items for loop in loops.all if (items := items_in_runs(loop))}
        by_block = values_computed_from(kernel, (i for i in instructions if _is_special(i, "ctaid.")))
        accesses = [i for i in instructions if i.op in ("load", "store") and spaces[i.args[0]] in ("global", None)]
        swept = [i for i in accesses if i.args[0] in by_block and not i.is_ordered and spaces[i.args[0]]]
        self._bytes_a_thread = sum(moved_type(access).size for access in swept)

        is_tiled = any(_is_special(i, "tid.y") for i in instructions)
        firsts: dict[Value, Instr] = {}
        for access in swept:
            loop = self._loop_of.get(access.block)
            if _steps_by_a_block(loop) if loop else not is_tiled:
                firsts.setdefault(strip_constant_offsets(access.args[0])[0], access)
        self._prefetched = set(list(firsts.values())[:_MAX_PREFETCHED_POINTERS])

        self._inputs = list(dict.fromkeys(root for i in accesses if i.op == "load" and _is_argument(root := _root(i))))
        candidates = (
            _written_once(instructions, accesses, spaces, gang.uniformity.schedule) if gang.target.is_x86 else []
        )
        self._outputs = [store for store in candidates if store in swept and self._is_counted(store)]

    def prefetch(self, accesses: Sequence[Instr], form: Form) -> None:
        if not self._prefetched.isdisjoint(accesses):
            with self.gang.builder.when(self._may_miss(accesses[0])):
                prefetch_next_page(self.gang, form)

    def emit_prefetch(self, prefetch: Instr) -> None:
        with self.gang.builder.when(self._may_miss(prefetch)) if "far" in prefetch.attrs else nullcontext():
            emit_prefetch(self.gang, prefetch)

    def _may_miss(self, access: Instr) -> Value:
        """Asking for what is cached slows a short body by a quarter."""
        return self._overflows_caches(access, 2 * self._bytes_a_thread) if self._is_counted(access) else TRUE

    def bypasses_caches(self, store: Instr, form: Form, windows: Sequence[Window], size: int) -> Value | None:
        """Whether the gang should write these windows past the caches; None if it never should."""
        starts = _starts_of_whole_lines(windows, size) if store in self._outputs else None
        if not starts:
            return None
        builder = self.gang.builder
        tests = [self._overflows_caches(store, sum(moved_type(each).size for each in self._outputs))]
        tests += [builder.compare("ne", _root(store), other) for other in self._inputs]
        addresses = (builder.op("ptrtoint", builder.offset(form.bases[g], at), type=I64) for g, at in starts.items())
        misaligned = builder.op("and", reduce(partial(builder.op, "or"), addresses), CACHE_LINE - 1)
        return reduce(
            partial(builder.op, "and"), [*tests, builder.compare("eq", misaligned, 0), form.guard, self.gang.is_full()]
        )

    def _is_counted(self, access: Instr) -> bool:
        """Whether the number of times that it runs in a launch is known, or nearly."""
        loop = self._loop_of.get(access.block)
        return not loop or (loop in self._items and self.gang.uniformity.is_uniform(self._items[loop]))

    def _overflows_caches(self, access: Instr, bytes_each: int) -> Value:
        """Whether this many bytes for each time that the access runs are more than the caches hold."""
        builder, loop = self.gang.builder, self._loop_of.get(access.block)
        sides = (builder.special(f"{name}.{axis}") for name in ("ntid", "nctaid") for axis in "xyz")
        factors = (builder.resize(each, I64) for each in ([self.gang.scalar(self._items[loop])] if loop else sides))
        total = builder.op("mul", reduce(partial(builder.op, "mul"), factors), bytes_each)
        return builder.compare("ugt", total, builder.op("context", type=I64, name="cached_bytes"))


def _is_special(instr: Instr, prefix: str) -> bool:
    return instr.op == "special" and instr.attrs["name"].startswith(prefix)


def _steps_by_a_block(loop: Loop) -> bool:
    """As when a block walks along its row."""
    steps = (is_op(arg, "add") for phi in loop.header.phis for arg in phi.args)
    return not loop.parent and any(
        (isinstance(amount, Const) and amount.bits in _BLOCK_WIDTHS)
        or (isinstance(amount, Instr) and _is_special(amount, "ntid.x"))
        for step in steps
        if step
        for amount in step.args
    )


def _root(access: Instr) -> Value:
    pointer = access.args[0]
    while step := is_op(pointer, "offset"):
        pointer = step.args[0]
    return pointer


def _is_argument(pointer: Value) -> bool:
    return isinstance(pointer, Param) and not pointer.size


def _written_once(instructions: list[Instr], accesses: list[Instr], spaces: Spaces, schedule: Schedule) -> list[Instr]:
    """The stores whose lines the kernel does not touch again, which would take tens of times as long."""
    stores = [access for access in accesses if access.op == "store"]
    is_opaque = any(not isinstance(_root(access), Param | Variable) for access in accesses)
    if is_opaque or any(i.op in ("copy", "fill") or _may_publish(i, spaces) for i in instructions):
        return []
    places = [strip_constant_offsets(store.args[0]) for store in stores]
    if len(stores) > _MAX_UNCACHED_STORES or len({pointer for pointer, _ in places}) > _MAX_UNCACHED_POINTERS:
        return []

    def later_in_round(block: Block) -> list[Block]:
        return [target for target in block.successors if schedule.position[target] > schedule.position[block]]

    after = {store: reachable([store.block], later_in_round) for store in stores}
    touched_again = {_root(access) for access in accesses if access.op == "load"}
    for (first, place), (second, other) in combinations(zip(stores, places, strict=True), 2):
        in_turn = second.block in after[first] or first.block in after[second]
        if _root(first) is _root(second) and (place == other if first.block is second.block else in_turn):
            touched_again.add(_root(first))
    return [store for store in stores if _is_argument(_root(store)) and _root(store) not in touched_again]


def _may_publish(instr: Instr, spaces: Spaces) -> bool:
    """Other cores see uncached stores in any order, until the runtime's fence after the blocks."""
    if instr.op in ("atomic", "cas") or instr.is_ordered:
        return spaces[instr.args[0]] != "shared"
    return instr.op == "fence" or (instr.op == "call" and not instr.is_pure)


def _starts_of_whole_lines(windows: Sequence[Window], size: int) -> dict[int, int] | None:
    """Where each group's bytes start, if they would fill whole cache lines in aligned pieces."""
    starts: dict[int, int] = {}
    ends: dict[int, int] = {}
    for window in sorted(windows, key=lambda window: window.start):
        piece, start = window.piece_size * size, starts.setdefault(window.group, window.start)
        is_regular = piece >= _SMALLEST_UNCACHED_PIECE and not (window.start - start) % piece
        if not (is_regular and window.is_covered and not window.span % window.piece_size):
            return None
        if window.start != ends.get(window.group, start):
            return None
        ends[window.group] = window.start + window.span * size
    return None if any((ends[group] - start) % CACHE_LINE for group, start in starts.items()) else starts
