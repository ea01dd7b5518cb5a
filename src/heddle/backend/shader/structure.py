"""Turns reducible control flow into nested `if`, `loop` and `break`: the tree that both printers walk.

A block is printed in the innermost sequence that holds all the edges into it. If other paths pass that point too,
its edges set a flag, and it is printed under a test of the flag. So no code is copied, no jump leaves more than one
loop, and lanes that parted are together again at each join and at the end of each round of a loop.

Values are `i1`, `i32`, `i64` and `f32`, and `f64` only under `Feature.FLOAT64`. A printer has to know these ops:

- `and or xor select`, and `icmp` but not on `i1`; `zext` and `sext` from `i32`; `trunc` to `i32`; `bitcast`
- `add sub mul smin smax umin umax`; `shl lshr ashr`, whose result is unused if the amount is too large; `sdiv udiv
  urem`, which never divide by zero or overflow; `clz popcount bitreverse` on `i32`
- `fadd fsub fmul fdiv fma fneg fabs sqrt fmin fmax floor ceil ftrunc rint fcmp sitofp uitofp fpext fptrunc`;
  `unpack_half`;
  `fptosi fptoui`, whose result is unused if out of range
- `read`, `write` and `update`, all naturally aligned; `local` memory is only accessed by whole words. An `update`
  is `add sub and or xor exchange smin smax umin umax cas`, or `fadd` under `Feature.FLOAT_ATOMICS`
- `fence call clock launch_word group_barrier subgroup_barrier subgroup_ballot subgroup_shuffle`
- `abi.TILE_OPS`, which are only launched under `Feature.MATRICES`
- `special`, named `rank` (in the workgroup) or `group.x`, `.y` and `.z`; `context`, named as in `abi.CONSTANTS`
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from heddle.ir import cfg
from heddle.ir.nodes import FALSE, TRUE, Block, Function, Instr, Value, is_op, undef
from heddle.ir.types import I1, VOID, Type

_DEEPEST = 40
"""Compilers limit nesting, so blocks that would lie deeper follow one another under flags."""


class Cell(Value):
    """A variable that no instruction defines."""

    __slots__ = ()

    def __init__(self, type: Type) -> None:
        self.type = type


@dataclass
class Assign:
    variable: Value
    value: Value


@dataclass
class If:
    condition: Value
    taken: list[Node]
    other: list[Node]


@dataclass
class Alternatives:
    """An `if` on a feature of the device. Its driver is given only one arm."""

    feature: int
    having: list[Node]
    lacking: list[Node]


@dataclass
class Loop:
    body: list[Node]


@dataclass
class Break:
    pass


@dataclass
class Return:
    value: Value | None


Node = Instr | Assign | If | Alternatives | Loop | Break | Return


@dataclass
class Structured:
    function: Function
    body: list[Node]
    variables: dict[Value, None] = field(default_factory=dict)
    """To be declared at the top: phis, cells, and the instructions that are used outside their own sequence."""


def structure(function: Function) -> Structured:
    """The function must be reducible, and have no `switch`."""
    tree = _Tree(function)
    body: list[Node] = []
    tree.follow(body, tree.place(function.blocks[0], body, None, 0), None, 0)
    result = Structured(function, tree.without_idle_flags(body))
    _find_variables(result.body, set(function.params), result.variables)
    return result


def arms(node: Node) -> tuple[list[Node], ...]:
    match node:
        case If(_, first, second) | Alternatives(_, first, second):
            return first, second
        case Loop(body):
            return (body,)
    return ()


def leaves(nodes: list[Node]) -> bool:
    return bool(nodes) and isinstance(nodes[-1], Break | Return)


Pending = Counter[Block]
"""The blocks that paths out of a sequence are bound for, and by how many edges."""


class _Tree:
    def __init__(self, function: Function) -> None:
        dominators = cfg.Dominators(function.blocks[0])
        self._result = function.result
        self._rank = dominators.rank
        self._loops = cfg.Loops(dominators)
        self._edges = Counter(
            target for block in self._rank for target in block.successors if self._rank[target] > self._rank[block]
        )
        self._exits: dict[cfg.Loop, Pending] = {loop: Counter() for loop in self._loops.all}
        self._flags = {block: Cell(I1) for block in self._rank}
        self._idle_flags: set[Value] = set(self._flags.values())

    def follow(self, nodes: list[Node], pending: Pending, loop: cfg.Loop | None, depth: int) -> Pending:
        """Appends each block that can only be reached through `nodes`."""
        while depth <= _DEEPEST and (ready := [b for b, n in pending.items() if self._is_ready(b, n, loop)]):
            block = min(ready, key=self._rank.__getitem__)
            del pending[block]
            if not pending:
                pending = self.place(block, nodes, loop, depth)
                continue
            guarded: list[Node] = []
            pending += self.follow(guarded, self.place(block, guarded, loop, depth + 1), loop, depth + 1)
            nodes.insert(0, Assign(self._tested_flag(block), FALSE))
            nodes.append(If(self._flags[block], guarded, []))
        return pending

    def place(self, block: Block, nodes: list[Node], around: cfg.Loop | None, depth: int) -> Pending:
        """Appends a block, or the whole loop that it heads."""
        loop = self._loops.headed_by.get(block)
        if not loop:
            return self._block(block, nodes, around, depth)
        body: list[Node] = []
        depth = min(depth + 1, _DEEPEST)
        self.follow(body, self._block(block, body, loop, depth), loop, depth)
        pending = self._exits[loop]
        further = [target for target in pending if around and target not in around.blocks]
        nodes += [*(Assign(self._tested_flag(target), FALSE) for target in further), Loop(body)]
        for target in further:
            assert around
            self._exits[around][target] += pending.pop(target)
            nodes.append(If(self._flags[target], [Break()], []))
        return pending

    def without_idle_flags(self, nodes: list[Node]) -> list[Node]:
        for arm in (arm for node in nodes for arm in arms(node)):
            arm[:] = self.without_idle_flags(arm)
        return [node for node in nodes if not (isinstance(node, Assign) and node.variable in self._idle_flags)]

    def _is_ready(self, block: Block, edges: int, loop: cfg.Loop | None) -> bool:
        return edges == self._edges[block] and not (loop and block is loop.header)

    def _tested_flag(self, block: Block) -> Cell:
        self._idle_flags.discard(self._flags[block])
        return self._flags[block]

    def _block(self, block: Block, nodes: list[Node], loop: cfg.Loop | None, depth: int) -> Pending:
        nodes += (instr for instr in block.body if instr.op != "feature")
        end = block.terminator
        if not end.targets:
            nodes.append(Return(None if self._result is VOID else next(iter(end.args), undef(self._result))))
            return Counter()
        if len(block.successors) == 1:
            return self._edge(block, end.targets[0], nodes, loop)
        taken: list[Node] = []
        other: list[Node] = []
        pending: Pending = Counter()
        for target, arm in zip(end.targets, (taken, other), strict=True):
            pending += self.follow(arm, self._edge(block, target, arm, loop), loop, depth + 1)
        if feature := is_op(end.args[0], "feature"):
            nodes.append(Alternatives(feature.attrs["bit"], taken, other))
        elif leaves(taken):
            nodes += [If(end.args[0], taken, []), *other]
        elif leaves(other):
            nodes += [If(end.args[0], [], other), *taken]
        else:
            nodes.append(If(end.args[0], taken, other))
        return pending

    def _edge(self, source: Block, target: Block, nodes: list[Node], loop: cfg.Loop | None) -> Pending:
        moves = {phi: value for phi in target.phis if (value := phi.incoming(source)) not in (phi, undef(phi.type))}
        # Phis take their values all at once, so one that another reads is saved first.
        saved: dict[Value, Value] = {value: Cell(value.type) for value in moves.values() if value in moves}
        nodes += (Assign(cell, value) for value, cell in saved.items())
        nodes += (Assign(phi, saved.get(value, value)) for phi, value in moves.items())
        nodes.append(Assign(self._flags[target], TRUE))
        if loop and target not in loop.blocks:
            self._exits[loop][target] += 1
            nodes.append(Break())
            return Counter()
        return Counter([target])


def _operands(node: Node) -> Iterator[Value]:
    match node:
        case Instr():
            yield from node.args
        case Assign(variable, value):
            yield from (variable, value)
        case If(value) | Return(Value() as value):
            yield value


def _find_variables(nodes: list[Node], visible: set[Value], variables: dict[Value, None]) -> None:
    for node in nodes:
        variables.update((v, None) for v in _operands(node) if isinstance(v, Instr | Cell) and v not in visible)
        if isinstance(node, Instr):
            visible.add(node)
        for arm in arms(node):
            _find_variables(arm, visible, variables)
    visible.difference_update(node for node in nodes if isinstance(node, Instr))
