"""Takes a block's threads through the kernel. Threads that part ways wait for each other where the ways join."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from heddle.ir.cfg import Loop
from heddle.ir.nodes import Block, Instr
from heddle.recovery.conditions import Condition
from heddle.recovery.graph import Graph
from heddle.recovery.machine import Held, Machine
from heddle.recovery.obligations import Refusal, unsupported
from heddle.recovery.polynomials import Array, Poly
from heddle.recovery.rounds import Rounds
from heddle.recovery.symbols import OF_BLOCK


class Budget:
    """Counts work, not time, so that builds repeat."""

    def __init__(self, units: int) -> None:
        self.left = units

    def spend(self, block: Block, threads: int) -> None:
        work = sum(12 if instr.has_effect or instr.op == "load" else 1 for instr in block.body) + len(block.phis) + 4
        self.left -= work * (threads + 256) // 512
        if self.left < 0:
            raise unsupported("following it takes too long")


class Walker:
    def __init__(self, machine: Machine, graph: Graph, budget: Budget) -> None:
        self.machine, self._graph, self._budget = machine, graph, budget
        self.at_header: Callable[[Loop, int], None] = lambda loop, iteration: None
        self.at_exit_test: Callable[[Loop, list[Poly]], None] = lambda loop, bounds: None
        self.leaves: list[Poly] = []
        """Each is 1 for a block that leaves at that test, having done nothing."""
        self.rounds = Rounds(machine, graph.rounds) if graph.rounds else None
        self.has_ended = False
        self._waiting: dict[Block, tuple[Array, list[Held]]] = {}
        self._iterations: dict[Loop, int] = {}

    def run(self) -> None:
        machine = self.machine
        self._waiting[machine.kernel.blocks[0]] = machine.alive, []
        try:
            while self._waiting:
                block = min(self._waiting, key=self._graph.rank.__getitem__)
                machine.ledger.active, held = self._waiting.pop(block)
                machine.values.update(zip(block.phis, held, strict=True))
                self._budget.spend(block, machine.threads)
                if (loop := self._graph.loops.headed_by.get(block)) and not self._start_iteration(loop):
                    break
                for instr in block.body:
                    machine.run(instr)
                self._leave(block.terminator)
            self.has_ended = True
        except Refusal as refusal:
            refusal.location = refusal.location or machine.ledger.location
            raise

    def _start_iteration(self, loop: Loop) -> bool:
        """False once a round is over."""
        iteration = self._iterations[loop] = self._iterations.get(loop, -1) + 1
        for inner in loop.children:
            self._iterations.pop(inner, None)
        if self.rounds and loop is self.rounds.loop:
            (self.rounds.end if iteration else self.rounds.begin)()
            return not iteration
        if loop in self._graph.product_loops:
            self.at_header(loop, iteration)
        return True

    def _leave(self, end: Instr) -> None:
        ledger = self.machine.ledger
        ledger.location = end.location or ledger.location
        if end.op == "jump":
            self._go(end.block, end.targets[0], ledger.active)
        elif end.op == "branch":
            active, taken = ledger.active, self._decide(end, self.machine.number(end.args[0], "a branch"))
            self.machine.memory.observe(taken)
            self._go(end.block, end.targets[0], taken)
            self._go(end.block, end.targets[1], active & ~taken)
        elif end.op in ("trap", "unreachable"):
            raise unsupported("it stops with an error")
        else:
            self.machine.alive = self.machine.alive & ~ledger.active

    def _decide(self, branch: Instr, condition: Condition) -> Array:
        machine, ledger = self.machine, self.machine.ledger
        endings = [target in self._graph.endings for target in branch.targets]
        if condition.kinds & OF_BLOCK and any(endings) and np.array_equal(ledger.active, machine.alive):
            leaves = condition if endings[0] else ~condition
            if self.rounds and machine.memory.stores and branch.block in self.rounds.loop.blocks:
                self.rounds.stop_if(leaves)
                return ledger.active & endings[1]
            if not machine.memory.stores and not machine.products.sums:
                self.leaves.append(leaves.in_all(ledger.active))
                ledger.stage += 1
        earlier = len(ledger.decisions)
        taken = ledger.decide(condition)
        for loop in self._graph.loops.around(branch.block) if not condition.is_known else ():
            if not loop.blocks.issuperset(branch.targets) and loop in self._graph.product_loops:
                self.at_exit_test(loop, ledger.decisions[earlier:])
        return taken

    def _go(self, source: Block, target: Block, threads: Array) -> None:
        machine = self.machine
        if target in self._graph.endings:
            machine.alive = machine.alive & ~threads
        elif threads.any():
            held = [machine[phi.incoming(source)] for phi in target.phis]
            if target in self._waiting:
                others, theirs = self._waiting[target]
                machine.ledger.active = threads | others
                pairs = zip(held, theirs, target.phis, strict=True)
                held = [machine.blend(threads, own, other, phi.type) for own, other, phi in pairs]
                threads = threads | others
            self._waiting[target] = threads, held
