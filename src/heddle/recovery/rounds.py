"""Induction over the loop in which a persistent block takes tile after tile.

One round is run, from a state that any round could start in. Each round is then like a block of its own.
"""

from __future__ import annotations

from heddle.ir.cfg import Loop
from heddle.ir.nodes import Instr, Value
from heddle.recovery.conditions import Condition
from heddle.recovery.graph import step_of
from heddle.recovery.ledger import wrapped
from heddle.recovery.machine import Held, Machine
from heddle.recovery.obligations import Obligation, Refusal, require, unsupported
from heddle.recovery.polynomials import ONE, ZERO, Poly, of
from heddle.recovery.symbols import ROUND

_CARRIED = Refusal(Obligation.ROUNDS, "a tile depends on what the block's previous tile left behind")


class Rounds:
    def __init__(self, machine: Machine, loop: Loop) -> None:
        self._machine, self.loop = machine, loop
        self.continues = ONE
        self._counters: dict[Instr, Poly] = {}
        self._stores: int | None = None
        self._threads = 0
        self.is_closed = False

    def begin(self) -> None:
        machine, phis = self._machine, self.loop.header.phis
        self._check_rest()
        require(not machine.memory.stores, Obligation.NOTHING_ELSE, "it stores something besides its tiles")
        self._threads = int(machine.alive.sum())
        firsts = {phi: machine[phi] for phi in phis}
        machine.values.update({phi: machine.junk(_CARRIED, phi.type) for phi in phis})
        previous: dict[Value, Poly] = {}
        for phi, first in firsts.items():
            if (step := step_of(self.loop, phi)) and isinstance(first, Poly):
                machine.values[phi] = ZERO
                if isinstance(amount := self._computed(step, set()), Poly):
                    previous[phi] = first + amount * (of(ROUND) - 1)
        # LLVM computes parts of a round at the end of the one before, so any counter is guessed from there.
        machine.values.update(previous)
        done: set[Instr] = set()
        guesses = {phi: self._computed(phi.incoming(self.loop.latches[0]), done) for phi in phis}
        for phi, guess in guesses.items():
            if isinstance(guess, Poly) and self._are_equal(phi, guess.substituted({ROUND: ZERO}), firsts[phi]):
                self._counters[phi] = guess
            machine.values[phi] = self._counters.get(phi, machine.junk(_CARRIED, phi.type))
        junk = machine.tags.junk_tag(_CARRIED, machine.ledger.location)
        machine.memory.shared.tags[:] = machine.memory.private[:] = junk

    def _computed(self, value: Value, done: set[Instr]) -> Held:
        if isinstance(value, Instr) and value.block in self.loop.blocks and value not in self.loop.header.phis:
            if not value.is_pure:
                return self._machine.junk(_CARRIED, value.type)
            if value not in done:
                done.add(value)
                self._machine.values.update({arg: self._computed(arg, done) for arg in value.args})
                self._machine.run(value)
        return self._machine[value]

    def _are_equal(self, phi: Instr, left: Poly, right: Held) -> bool:
        difference = (left - right).mapped(lambda f: wrapped(f, phi.type.bits)) if isinstance(right, Poly) else ONE
        return not difference.among(self._machine.alive).terms

    def stop_if(self, condition: Condition) -> None:
        machine = self._machine
        if not condition.is_alike_in(machine.alive) or self._stores not in (None, len(machine.memory.stores)):
            raise unsupported("a block may stop in the middle of a tile")
        self.continues *= ONE - condition.in_all(machine.alive)
        self._stores = len(machine.memory.stores)

    def end(self) -> None:
        machine = self._machine
        self._check_rest()
        if self._stores not in (None, len(machine.memory.stores)) or self._threads != machine.alive.sum():
            raise unsupported("a block may stop in the middle of a tile")
        for phi, guess in self._counters.items():
            follows = self._are_equal(phi, guess.substituted({ROUND: of(ROUND) + 1}), machine[phi])
            require(follows, Obligation.ROUNDS, "a block's tiles do not follow by a fixed step")
        self.is_closed = True

    def _check_rest(self) -> None:
        machine = self._machine
        if (machine.ledger.active != machine.alive).any():
            raise unsupported("a block's threads do not go from tile to tile together")
        require(machine.memory.shared.is_quiet, Obligation.ROUNDS, "no barrier parts one tile from the next")
