"""Chooses the stores that write a large result past the caches, which spares reading the lines that it replaces."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce
from itertools import combinations

from heddle.backend.cpu.vector.gang import Form, Gang
from heddle.backend.cpu.vector.lines import CACHE_LINE
from heddle.backend.cpu.vector.sweeps import Sweeps
from heddle.backend.cpu.vector.windows import Window
from heddle.ir.cfg import reachable
from heddle.ir.nodes import Block, Function, Instr, Param, Value, Variable, is_op, moved_type
from heddle.ir.types import I64
from heddle.passes.pointers import Spaces, strip_constant_offsets
from heddle.passes.schedule import Schedule

_SMALLEST_UNCACHED_PIECE = 16
_MAX_UNCACHED_POINTERS = 8
_MAX_UNCACHED_STORES = 32


class UncachedStores:
    def __init__(self, gang: Gang, kernel: Function, spaces: Spaces, sweeps: Sweeps) -> None:
        self.gang = gang
        self._sweeps = sweeps
        instructions, schedule = list(kernel.instructions()), gang.uniformity.schedule
        accesses = [i for i in instructions if i.op in ("load", "store") and spaces[i.args[0]] in ("global", None)]
        self._inputs = list(dict.fromkeys(root for i in accesses if i.op == "load" and _is_argument(root := _root(i))))
        candidates = _written_once(instructions, accesses, spaces, schedule) if gang.target.is_x86 else []
        self._outputs = [store for store in candidates if store in sweeps.accesses and sweeps.is_counted(store)]

    def bypasses_caches(self, store: Instr, form: Form, windows: Sequence[Window], size: int) -> Value | None:
        """Whether the gang should write these windows past the caches; None if it never should."""
        starts = _starts_of_whole_lines(windows, size) if store in self._outputs else None
        if not starts:
            return None
        builder = self.gang.builder
        tests = [self._sweeps.overflows_caches(store, sum(moved_type(each).size for each in self._outputs))]
        tests += [builder.compare("ne", _root(store), other) for other in self._inputs]
        addresses = (builder.op("ptrtoint", builder.offset(form.bases[g], at), type=I64) for g, at in starts.items())
        misaligned = builder.op("and", reduce(partial(builder.op, "or"), addresses), CACHE_LINE - 1)
        return reduce(
            partial(builder.op, "and"), [*tests, builder.compare("eq", misaligned, 0), form.guard, self.gang.is_full()]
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
