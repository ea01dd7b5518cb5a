"""Runs instructions for all the threads of one block at once, on numbers and tags.

What it cannot follow becomes junk, which does no harm unless it is used. What has an effect that it cannot follow is
refused at once.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from math import prod
from typing import Any, TypeAlias

import numpy as np

from heddle.ir.nodes import Const, Instr, Param, Undef, Value, unsigned
from heddle.ir.ops import WARP_SIZE
from heddle.ir.types import I1, PTR, Type
from heddle.layout.fragments import matrix_rows
from heddle.passes.pointers import strip_constant_offsets
from heddle.recovery.conditions import Condition, truth
from heddle.recovery.graph import Graph
from heddle.recovery.index_forms import WRAPS, as_remainder
from heddle.recovery.integers import INTEGER_OPS, blended, compute, float_comparison
from heddle.recovery.ledger import Ledger, Trial, wrapped
from heddle.recovery.memory import Memory, spaces_of
from heddle.recovery.obligations import Obligation, Refusal, require, unsupported
from heddle.recovery.polynomials import Array, Atom, Poly, known, of, remainder
from heddle.recovery.products import Products
from heddle.recovery.symbols import BLOCK, GRID, OF_BLOCK, OF_LOOP, integer_parameter, pointer_parameter
from heddle.recovery.tags import Operation, Tags, moved_bytes

Held: TypeAlias = Any
"""A polynomial, a condition, an array of tags, or a list of those for an op with several results."""

_PROMISES = ("nsw", "nuw", "nneg", "bounded", "contract", "pure", WRAPS)
_NAMES = {"atomic": "an atomic", "cas": "an atomic", "call": "a call that is not inlined, such as `printf`"}


class Machine:
    def __init__(self, graph: Graph, trial: Trial, sizes: Mapping[Atom, Poly], periods: int) -> None:
        """`sizes` are parameters that stand for something else in this run."""
        self.kernel = kernel = graph.kernel
        self.shape, self._sizes, self._flushes = trial.block, sizes, graph.flushes
        self.threads = prod(self.shape)
        self.ledger, self.tags = Ledger(trial, periods), Tags(self.threads)
        self.ledger.location = kernel.location
        self.memory = Memory(kernel, self.tags, self.ledger)
        self.products = Products(self.tags, self.memory.frames)
        self.alive: Array = np.ones(self.threads, bool)
        self.values: dict[Value, Held] = dict(self.memory.addresses)
        for index, param in enumerate(kernel.params):
            if not param.size:
                self.values[param] = self._parameter(index, 0, param.type)

    def _parameter(self, index: int, offset: int, type: Type) -> Held:
        if type.size > 8:
            return self.junk(unsupported("a parameter is wider than 64 bits"), type)
        each = pointer_parameter(index, offset) if type is PTR else integer_parameter(index, offset, type.size)
        number = self._sizes.get(each, of(each))
        return Condition(remainder(number, known(2)) - 1) if type is I1 else number

    def junk(self, refusal: Refusal, type: Type) -> Array:
        return self.tags.junk(refusal, self.ledger.location, type.size)

    def __getitem__(self, value: Value) -> Held:
        if (held := self.values.get(value)) is None:
            if isinstance(value, Const) and value.type.bits <= 64:
                bits = unsigned(value) or 0
                held = truth(bits) if value.type is I1 else known(wrapped(bits, value.type.bits))
            elif isinstance(value, Undef):
                return self.junk(Refusal(Obligation.ARRIVAL, "it uses a variable that nothing set"), value.type)
            else:
                return self.junk(unsupported("it uses a `__device__` or `__constant__` variable"), value.type)
            self.values[value] = held
        return held

    def as_tags(self, held: Held, type: Type) -> Array:
        ledger = self.ledger
        if isinstance(held, Condition):
            is_flag = not held.kinds & (OF_BLOCK | OF_LOOP) and held.is_alike_in(ledger.active)
            held = held.in_all(ledger.active) if is_flag else known(ledger.decide(held).astype(np.int64))
        return self.tags.of_number(held.among(ledger.active), type, ledger.location) if isinstance(held, Poly) else held

    def _tags(self, value: Value) -> Array:
        return self.as_tags(self[value], value.type)

    def number(self, value: Value, what: str) -> Any:
        if isinstance(held := self[value], np.ndarray):
            raise self.tags.no_number(held[self.ledger.active], what)
        return held

    def _known(self, value: Value, what: str) -> Any:
        return wrapped(self.ledger.pinned(self.number(value, what).among(self.ledger.active)), value.type.bits)

    def blend(self, threads: Array, chosen: Held, otherwise: Held, type: Type) -> Held:
        """One value for some of the active threads, and another for the rest."""
        active = self.ledger.active
        if not (active & ~threads).any() or not threads.any():
            return chosen if threads.any() else otherwise
        if isinstance(chosen, Poly) and isinstance(otherwise, Poly):
            return blended(threads, chosen, otherwise, active)
        if isinstance(chosen, Condition) and isinstance(otherwise, Condition):
            return (truth(threads) & chosen) | (truth(~threads) & otherwise)
        return np.where(threads[:, None], self.as_tags(chosen, type), self.as_tags(otherwise, type))

    def run(self, instr: Instr) -> None:
        self.ledger.location = instr.location or self.ledger.location
        if action := _ACTIONS.get(instr.op):
            self.values[instr] = action(self, instr)
        elif instr.is_pure or (instr.op == "call" and "pure" in getattr(instr.args[0], "attrs", ())):
            try:
                self.values[instr] = self._compute(instr)
            except Refusal as refusal:
                self.values[instr] = self.junk(refusal, instr.type)
        else:
            raise unsupported(f"it uses {_NAMES.get(instr.op, f'`{instr.op}`')}")

    def _compute(self, instr: Instr) -> Held:
        op, active = instr.op, self.ledger.active
        args = instr.args[op == "call" :]
        held = [self[arg] for arg in args]
        if op == "bitcast" or (op == "field" and isinstance(held[0], list)):
            return held[0] if op == "bitcast" else held[0][instr.attrs["index"]]
        if op == "select" and isinstance(held[0], Condition) and held[0].is_known:
            self.memory.observe(holding := self.ledger.decide(held[0]))
            return self.blend(holding, held[1], held[2], instr.type)
        if op in INTEGER_OPS and not any(isinstance(each, np.ndarray) for each in held):
            rejoined = as_remainder(instr)
            if rejoined and isinstance(divisor := self[rejoined.args[1]], Poly) and not divisor.is_known:
                return compute(self.ledger, rejoined, [self[arg] for arg in rejoined.args])
            return compute(self.ledger, instr, held)
        if op == "fcmp" and all(isinstance(each, Poly) for each in held):
            condition = float_comparison(instr.attrs["predicate"], held[0], held[1], args[0].type.size, self._flushes)
            if condition:
                return condition
        if op == "select" and isinstance(held[0], Condition) and held[0].kinds & (OF_BLOCK | OF_LOOP):
            return self.blend(self.ledger.decide(held[0]), held[1], held[2], instr.type)
        operands = [self.as_tags(each, arg.type) for each, arg in zip(held, args, strict=True)]
        if instr.type.members or PTR in (instr.type, *(arg.type for arg in args)):
            cause = self.tags.no_number(np.concatenate(operands, axis=1)[active], "an address")
            raise cause if op == "offset" else unsupported(f"it uses `{op}`")
        if all(type.is_int and type.bits % 8 == 0 for type in (instr.type, args[0].type)):
            moved = moved_bytes(op, instr.type.size, operands, active)
            if moved is not None:
                return self._typed(moved, instr.type)
        attrs = {key: value for key, value in instr.attrs.items() if key not in _PROMISES}
        attrs |= {"callee": instr.args[0].name} if op == "call" else {}  # type: ignore[attr-defined]
        operation = Operation(op, instr.type, tuple(arg.type for arg in args), tuple(sorted(attrs.items())))
        return self.tags.node(operation, operands, active, self.ledger.location)

    def _typed(self, tags: Array, type: Type) -> Held:
        number = None if type.is_float or type is I1 else self.tags.as_number(tags, self.ledger.active)
        return tags if number is None else number

    def _special(self, instr: Instr) -> Held:
        name, _, axis = instr.attrs["name"].partition(".")
        thread, index = np.arange(self.threads), "xyz".find(axis)
        if name in ("ctaid", "nctaid"):
            return of((BLOCK if name == "ctaid" else GRID)[index])
        if name == "tid":
            return known(thread // prod(self.shape[:index]) % self.shape[index]).among(thread >= 0)
        if name in ("ntid", "laneid"):
            return known(self.shape[index] if name == "ntid" else thread % WARP_SIZE)
        return self.junk(unsupported(f"it uses `%{instr.attrs['name']}`"), instr.type)

    def _in_space(self, instr: Instr) -> Held:
        address = self[instr.args[0]]
        spaces = spaces_of(address.among(self.ledger.active)) if isinstance(address, Poly) else set()
        if len(spaces) != 1 or instr.attrs["space"] == "cluster":
            return self.junk(unsupported("it asks which space an unknown address is in"), instr.type)
        return truth(instr.attrs["space"] in spaces)

    def _read(self, pointer: Value, size: int, alignment: int, by_whole_warp: bool = False) -> Array:
        try:
            return self.memory.read(self.number(pointer, "an address"), size, alignment, by_whole_warp)
        except Refusal as refusal:
            return self.tags.junk(refusal, self.ledger.location, size)

    def _write(self, pointer: Value, tags: Array, alignment: int, is_async: bool = False) -> None:
        self.memory.write(self.number(pointer, "a store's address"), tags, alignment, is_async)

    def _load(self, instr: Instr) -> Held:
        base, offset = strip_constant_offsets(instr.args[0])
        if isinstance(base, Param) and "pure" in instr.attrs:
            return self._parameter(self.kernel.params.index(base), offset, instr.type)
        return self._typed(self._read(instr.args[0], instr.type.size, instr.attrs["align"]), instr.type)

    def _store(self, instr: Instr) -> None:
        self._write(instr.args[0], self._tags(instr.args[1]), instr.attrs["align"])

    def _copy(self, instr: Instr) -> None:
        size = unsigned(instr.args[2])
        if not size or size > 1 << 13:
            raise unsupported("it copies or fills memory of a size that is unknown or large")
        align = size & -size  # A card may move it in one piece, whatever the compiler was told.
        is_fill = instr.op == "fill"
        tags = self._tags(instr.args[1]).repeat(size, axis=1) if is_fill else self._read(instr.args[1], size, align)
        self._write(instr.args[0], tags, align)

    def _copy_async(self, instr: Instr) -> None:
        size, present = instr.attrs["size"], self._known(instr.args[2], "a copy's size")
        tags = np.where(np.arange(size) < np.reshape(present, (-1, 1)), self._read(instr.args[1], size, size), 0)
        self._write(instr.args[0], tags, size, is_async=True)

    def _order_copies(self, instr: Instr) -> None:
        if "bulk" in instr.attrs:
            raise unsupported("it uses bulk copies")
        if instr.op == "commit_copies":
            self.memory.shared.commit(self.ledger.active)
        else:
            self.memory.shared.wait(self.ledger.active, instr.attrs["pending"])

    def _barrier(self, instr: Instr) -> None:
        if unsigned(instr.args[1]) not in (0, self.threads) or unsigned(instr.args[0]) is None:
            raise unsupported("a named barrier holds only some of its threads")
        require((self.ledger.active == self.alive).all(), Obligation.MEETING, "only some threads reach a barrier")
        self.memory.shared.barrier()

    def _whole_warps(self, members: Value | None = None) -> None:
        lanes = self.ledger.active.reshape(-1, WARP_SIZE)
        require((lanes == lanes[:, :1]).all(), Obligation.MEETING, "only some lanes reach an instruction of the warp")
        if members is not None and np.any(self._known(members, "a mask of lanes") != -1):
            raise unsupported("a mask leaves out some lanes")

    def _sync_warp(self, instr: Instr) -> None:
        self._whole_warps(instr.args[0])
        self.memory.shared.sync_warps(self.ledger.active)

    def _active_mask(self, _: Instr) -> Held:
        self._whole_warps()
        return known(-1)

    def _shuffle(self, instr: Instr) -> Held:
        self._whole_warps(instr.args[0])
        amount, control = (self._known(arg, "a shuffle's lane") for arg in instr.args[2:])
        thread = np.arange(self.threads)
        source = thread - thread % WARP_SIZE + _source_lane(instr.attrs["mode"], thread % WARP_SIZE, amount, control)
        if isinstance(held := self[instr.args[1]], Poly):
            return held.mapped(lambda factor: factor[source] if isinstance(factor, np.ndarray) else factor)
        return held[source]

    def _mma(self, instr: Instr) -> Held:
        self._whole_warps()
        results = self.products.multiply(instr, [self._tags(arg) for arg in instr.args], self.ledger.active)
        return results if instr.type.members else results[0]

    def _with_row_lanes(self, count: int, access: Callable[[], Any]) -> Any:
        """Only the first eight lanes for each matrix give addresses."""
        self._whole_warps()
        active = self.ledger.active
        self.ledger.active = active & (np.arange(self.threads) % WARP_SIZE < 8 * count)
        try:
            return access()
        finally:
            self.ledger.active = active

    def _load_matrix(self, instr: Instr) -> Held:
        count = len(instr.type.members) or 1
        rows = self._with_row_lanes(count, lambda: self._read(instr.args[0], 16, 16, by_whole_warp=True))
        held = rows.reshape(-1, WARP_SIZE * 16)[:, _matrix_bytes(count, "transposed" in instr.attrs)]
        registers = list(held.reshape(self.threads, count, 4).swapaxes(0, 1))
        return registers if instr.type.members else registers[0]

    def _store_matrix(self, instr: Instr) -> None:
        count, rows = len(instr.args) - 1, np.zeros((self.threads // WARP_SIZE, WARP_SIZE * 16), np.int64)
        held = np.concatenate([self._tags(arg) for arg in instr.args[1:]], axis=1)
        rows[:, _matrix_bytes(count, "transposed" in instr.attrs)] = held.reshape(len(rows), -1)
        self._with_row_lanes(count, lambda: self._write(instr.args[0], rows.reshape(-1, 16), 16))


def _source_lane(mode: str, lane: Array, amount: Any, control: Any) -> Array:
    """As `heddle.ir.warp.shuffle_source`."""
    amount, segment = amount & 31, control >> 8 & 31
    first = lane & segment
    bound = first | control & 31 & ~segment
    source = {"idx": first | amount & ~segment, "up": lane - amount, "down": lane + amount, "bfly": lane ^ amount}[mode]
    return np.where(source >= bound if mode == "up" else source <= bound, source, lane)


@cache
def _matrix_bytes(count: int, is_transposed: bool) -> Array:
    """For each byte of each lane's registers, its place among the warp's rows."""
    fragment = matrix_rows(count, is_transposed)
    places = [fragment.place(lane, element) for lane in range(WARP_SIZE) for element in range(2 * count)]
    starts = np.array([(8 * matrix + row) * 16 + 2 * column for row, column, matrix in places])
    return np.stack([starts, starts + 1], axis=1).ravel()


_ACTIONS: dict[str, Callable[[Machine, Instr], Held]] = {
    "special": Machine._special,
    "alloca": lambda machine, instr: machine.memory.addresses[instr],
    "in_space": Machine._in_space,
    "load": Machine._load,
    "store": Machine._store,
    "copy": Machine._copy,
    "fill": Machine._copy,
    "copy_async": Machine._copy_async,
    "commit_copies": Machine._order_copies,
    "wait_copies": Machine._order_copies,
    "barrier": Machine._barrier,
    "sync_warp": Machine._sync_warp,
    "active_mask": Machine._active_mask,
    "shuffle": Machine._shuffle,
    "mma": Machine._mma,
    "load_matrix": Machine._load_matrix,
    "store_matrix": Machine._store_matrix,
    "fence": lambda *_: None,
    "prefetch": lambda *_: None,
}
