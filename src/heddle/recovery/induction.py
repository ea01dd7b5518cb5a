"""Induction over the K loop, a period at a time.

The states before and after the first period suggest the state after any number `q` of them: counters grow evenly,
each stage and each prefetched register holds the tile `q` periods further on, and each sum has every term up to there.
That holds for `q = 0` by construction. One period is then run from the state for an unknown `q`, and must end in the
state for `q + 1`. The run goes on from the state for the last `q`.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from heddle.ir.cfg import Loop
from heddle.ir.nodes import Instr
from heddle.recovery.conditions import Condition
from heddle.recovery.expressions import Expression, converted
from heddle.recovery.frames import numbers_of_frames
from heddle.recovery.ledger import wrapped
from heddle.recovery.machine import Held
from heddle.recovery.obligations import Obligation, Refusal, require, unsupported
from heddle.recovery.polynomials import Array, Poly, known, of
from heddle.recovery.survey import Rhythm
from heddle.recovery.symbols import PERIOD, PERIODS
from heddle.recovery.tags import BYTE_BITS, GLOBAL, JUNK, NODE, NUMBER_SHIFT, SUM, kinds_of, numbers_of, places_of
from heddle.recovery.walker import Walker

_STALE = Refusal(Obligation.STEP, "it uses a tile that does not advance with the K loop")
_LOW_BITS = (1 << NUMBER_SHIFT) - 1


class _State(NamedTuple):
    phis: list[Held]
    memories: list[Array]
    order: Array
    alive: Array
    stores: int


class _Counter(NamedTuple):
    first: Poly
    step: Poly
    is_condition: bool

    def after(self, periods: Poly) -> Held:
        value = self.first + self.step * periods
        return Condition(value) if self.is_condition else value


class Induction:
    def __init__(self, walker: Walker, rhythm: Rhythm) -> None:
        self._machine, self._rhythm, self._phis = walker.machine, rhythm, rhythm.loop.header.phis
        walker.at_header = self._at_header
        self._earlier: _State
        self._guess: _State
        self._advances = np.zeros(32, np.int64)
        self._moving_nodes: dict[int, bool] = {}
        self._conversions: dict[Expression, int] = {}
        self._iteration = -1
        self.periods: Poly | None = None
        """How many it spans, once it is done."""

    def _at_header(self, loop: Loop, iteration: int) -> None:
        start, period = self._rhythm.start, self._rhythm.period
        if loop is not self._rhythm.loop:
            return
        if iteration <= self._iteration:
            raise unsupported("it runs its K loop more than once")
        self._iteration = iteration
        if iteration == start:
            self._earlier = self._state()
        elif iteration == start + period:
            self._guess = self._generalised(self._state())
            self._enter(of(PERIOD))
        elif iteration == start + 2 * period:
            self._check_step(self._state())
            self.periods = of(PERIODS) if self._rhythm.parameter else self._constant_periods()
            self._enter(self.periods)

    def _constant_periods(self) -> Poly:
        """As many as go the same way. The solver checks that they do."""
        bounds = (bound for bound in self._machine.ledger.decisions if bound.terms.keys() <= {(), (PERIOD,)})
        counts = [bound.constant // -slope + 1 for bound in bounds if (slope := bound.terms.get((PERIOD,), 0)) < 0]
        if not counts:
            raise unsupported("its K loop never ends")
        return known(min(counts))

    def _state(self) -> _State:
        machine, memory = self._machine, self._machine.memory
        if (machine.ledger.active != machine.alive).any():
            raise unsupported("its threads do not go through the K loop together")
        memories = [memory.shared.tags.copy(), memory.private.copy()]
        return _State(
            [machine[phi] for phi in self._phis], memories, memory.shared.order(), machine.alive, len(memory.stores)
        )

    def _enter(self, periods: Poly) -> None:
        machine, memory = self._machine, self._machine.memory
        for phi, held in zip(self._phis, self._guess.phis, strict=True):
            machine.values[phi] = held.after(periods) if isinstance(held, _Counter) else held
        memory.shared.tags[:], memory.private[:] = self._guess.memories
        memory.frames.periods = periods
        machine.products.forget_fragments()

    def _generalised(self, state: _State) -> _State:
        machine, products = self._machine, self._machine.products
        if len({factor.frame for factor in products.factors}) != 2:
            raise unsupported("its K loop does not read two matrices")
        for factor in products.factors:
            factor.frame.advance = self._advances[numbers_of_frames(factor.corner)] = (
                self._rhythm.depth * factor.depth_step
            )
        junk = machine.tags.junk_tag(_STALE, machine.ledger.location)
        renewed: dict[int, int] = {}

        def carried(earlier: Array, later: Array) -> Array:
            tags = np.where(self._follows(earlier, later) | (kinds_of(later) == JUNK), later, junk)
            numbers, which = np.unique(numbers_of(later[is_sum := kinds_of(later) == SUM]), return_inverse=True)
            for number in set(numbers.tolist()) - renewed.keys():
                renewed[number] = products.add(products.sums[number]._replace(follows_periods=True)) - number
            tags[is_sum] = later[is_sum] + (np.array([renewed[n] for n in numbers], np.int64)[which] << NUMBER_SHIFT)
            return tags

        def guessed(phi: Instr, earlier: Held, later: Held) -> Held:
            first, second = (held.bound if isinstance(held, Condition) else held for held in (earlier, later))
            if isinstance(first, Poly) and isinstance(second, Poly):
                return _Counter(second, (second - first).among(state.alive), isinstance(later, Condition))
            return carried(machine.as_tags(earlier, phi.type), machine.as_tags(later, phi.type))

        def without_tiles(held: Held) -> Held:
            if isinstance(held, list):
                return [without_tiles(each) for each in held]
            return np.where(self._moves(held), junk, held) if isinstance(held, np.ndarray) else held

        # What was loaded before the loop stays what it is, and so cannot be told in tags that advance.
        inside = self._rhythm.loop.blocks
        outside = [value for value in machine.values if isinstance(value, Instr) and value.block not in inside]
        machine.values.update({value: without_tiles(machine.values[value]) for value in outside})
        phis = list(map(guessed, self._phis, self._earlier.phis, state.phis))
        return state._replace(phis=phis, memories=list(map(carried, self._earlier.memories, state.memories)))

    def _check_step(self, state: _State) -> None:
        machine, guess = self._machine, self._guess
        require(state.stores == guess.stores, Obligation.NOTHING_ELSE, "it stores to global memory inside the K loop")
        is_steady = np.array_equal(state.order, guess.order) and np.array_equal(state.alive, guess.alive)
        require(is_steady, Obligation.STEP, "its barriers and waits do not repeat with its stages")
        pairs = list(zip(guess.memories, state.memories, strict=True))
        for phi, expected, held in zip(self._phis, guess.phis, state.phis, strict=True):
            if isinstance(expected, _Counter):
                require(
                    self._counts_on(phi, expected, held), Obligation.STEP, "a counter does not grow by a fixed step"
                )
            else:
                pairs.append((expected[state.alive], machine.as_tags(held, phi.type)[state.alive]))
        for before, after in pairs:
            holds = (kinds_of(before) == JUNK) | self._follows(before, after) | self._sums_follow(before, after)
            machine.tags.refuse_junk(after[~holds])
            require(holds.all(), Obligation.STEP, "a period of the K loop does not leave the next tiles in place")

    def _counts_on(self, phi: Instr, counter: _Counter, held: Held) -> bool:
        value = held.bound if isinstance(held, Condition) else held
        if not isinstance(value, Poly):
            return False
        error = value - counter.first - counter.step * (of(PERIOD) + 1)
        bits = 64 if counter.is_condition else phi.type.bits
        return not error.mapped(lambda factor: wrapped(factor, bits)).among(self._machine.alive).terms

    def _follows(self, earlier: Array, later: Array) -> Array:
        """Whether each byte is what it was, a period further along k. Sums are left out."""
        kinds = kinds_of(later)
        advances = np.where(kinds == GLOBAL, self._advances[numbers_of_frames(later)], 0)
        follows: Array = (later == earlier + advances) & (kinds != SUM)
        if (is_converted := (kinds == NODE) & self._moves(later)).any():
            follows[is_converted] = False
            both = is_converted & (kinds_of(earlier) == NODE)
            (old_kind, old), (kind, new) = self._origins(earlier[both]), self._origins(later[both])
            follows[both] = (old_kind == kind) & (kind >= 0) & (new == old + self._advances[numbers_of_frames(new)])
        return follows

    def _moves(self, tags: Array) -> Array:
        """Whether each byte depends on a factor."""
        kinds = kinds_of(tags)
        moves: Array = (kinds == GLOBAL) & (self._advances[numbers_of_frames(tags)] != 0)
        if (is_node := kinds == NODE).any():
            nodes, known = self._machine.tags.nodes, self._moving_nodes
            numbers, which = np.unique(numbers_of(tags[is_node]), return_inverse=True)
            while len(known) <= numbers[-1]:  # in order, so that this never goes deep
                is_moving = any(self._moves(operand).any() for operand in nodes[len(known)].operands)
                known[len(known)] = is_moving
            moves[is_node] = np.array([known[number] for number in numbers.tolist()])[which]
        return moves

    def _origins(self, tags: Array) -> tuple[Array, Array]:
        """For bytes of nodes: a number for the conversion and the byte, or else a negative one; and the element."""
        table = self._machine.tags
        numbers, which = np.unique(numbers_of(tags), return_inverse=True)
        kinds, sources = np.full(len(numbers), -1), np.zeros((len(numbers), table.threads), np.int64)
        for position, number in enumerate(numbers.tolist()):
            try:
                expression, sources[position], _ = converted(table, table.whole(number))
            except Refusal:
                continue
            kinds[position] = self._conversions.setdefault(expression, len(self._conversions))
        return kinds[which] << BYTE_BITS | tags & (1 << BYTE_BITS) - 1, sources[which, places_of(tags)]

    def _sums_follow(self, earlier: Array, later: Array) -> Any:
        sums, depth = self._machine.products.sums, self._rhythm.depth
        follow = (kinds_of(earlier) == SUM) & (kinds_of(later) == SUM) & (earlier & _LOW_BITS == later & _LOW_BITS)
        pairs, which = np.unique(numbers_of(earlier[follow]) << 32 | numbers_of(later[follow]), return_inverse=True)
        verdicts = [
            old.lineage is new.lineage and new.follows_periods and new.terms + 1 == old.terms + 1 << depth
            for old, new in ((sums[pair >> 32], sums[pair & 0xFFFFFFFF]) for pair in pairs.tolist())
        ]
        follow[follow] = np.array(verdicts, bool)[which]
        return follow
