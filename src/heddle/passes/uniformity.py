"""Gives each value of a function its lane shape, for one arrangement of threads in a gang.

The analysis is optimistic: phis start with the shape of their first input, and only ever lose precision. It
alternates with `schedule.py`, since a branch on a value that is not uniform makes the phis where lanes meet vary.
"""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from heddle.ir.fold import FOLDABLE
from heddle.ir.nodes import Block, Const, Function, Instr, Undef, Value, signed, unsigned
from heddle.ir.types import VOID
from heddle.passes import lane_shape
from heddle.passes.lane_shape import ZERO_BASE, Shape, trailing_zeros
from heddle.passes.schedule import Schedule, live_targets

Method = Literal["vector", "stepped", "known", "linear", "bitwise", "widen", "given"]
"""How a value is computed: as a vector; as a scalar op for each group; not at all; by the same op on its
operands' bases; by the op on their aligned parts; by extending the bases; or in a way of the op's own."""


class Finding(NamedTuple):
    shape: Shape | None
    method: Method


_VARYING = Finding(None, "vector")


class Uniformity:
    def __init__(
        self,
        function: Function,
        lanes: int,
        specials: Mapping[str, Shape | None],
        unwrapping: Container[Value] = (),
    ) -> None:
        """`specials` are the shapes of the thread's indices. `unwrapping` values never wrap between lanes."""
        self.lanes = lanes
        self.schedule = Schedule(function)
        self.findings: dict[Value, Finding] = {}
        self.divergent_branches: set[Block] = set()
        self.divergence = self.schedule.diverge(())
        self._specials = specials
        self._unwrapping = unwrapping
        self._uniform = lane_shape.uniform(lanes)
        self._solve(function)

    def shape(self, value: Value) -> Shape | None:
        if isinstance(value, Instr):
            return self.findings[value].shape
        if isinstance(value, Const) and value.type.is_int:
            return lane_shape.uniform(self.lanes, trailing_zeros(unsigned(value) or 0))
        return self._uniform

    def is_uniform(self, value: Value) -> bool:
        shape = self.shape(value)
        return shape is not None and shape.is_uniform

    def as_addend(self, value: Value) -> Shape | None:
        """Beside a value that is not uniform, a constant goes into the offsets and keeps the base aligned."""
        return lane_shape.known([signed(value) or 0] * self.lanes) if isinstance(value, Const) else self.shape(value)

    def widened(self, value: Value, user: Instr) -> tuple[Shape, tuple[int, ...]]:
        shape = self.shape(value)
        assert shape is not None
        return lane_shape.widened(shape, value.type.bits, self._is_safe(value, user))

    def may_wrap(self, value: Value, user: Instr) -> bool:
        """Whether widening `value` needs a run-time test of its own."""
        shape = self.shape(value)
        assert shape is not None
        return lane_shape.widened(replace(shape, guarded=False), value.type.bits, self._is_safe(value, user))[0].guarded

    def _is_safe(self, value: Value, user: Instr) -> bool:
        shape = self.shape(value)
        assert shape is not None
        return value in self._unwrapping or ("small" in user.attrs and max(map(abs, shape.offsets)) < 1 << 24)

    def index_shape(self, offset: Instr) -> Shape | None:
        """The shape of an `offset`'s index, in 64 bits."""
        index = offset.args[1]
        if isinstance(index, Const) or index.type.bits >= 64 or self.shape(index) is None:
            return self.as_addend(index)
        return self.widened(index, offset)[0]

    def catch_up(self, block: Block) -> None:
        """Examines the instructions that have been added to the block."""
        for instr in block.body:
            if instr not in self.findings and instr.type is not VOID:
                self.findings[instr] = self._examine(instr)

    def _solve(self, function: Function) -> None:
        users = function.users()
        instructions = [instr for block in self.schedule.order for instr in block]
        stale = set(instructions)
        while stale:
            branches = len(self.divergent_branches)
            for instr in instructions:
                if instr not in stale:
                    continue
                stale.remove(instr)
                if instr.op == "branch" and not self.is_uniform(instr.args[0]):
                    self.divergent_branches.add(instr.block)
                elif instr.type is not VOID and (finding := self._examine(instr)) != self.findings.get(instr):
                    self.findings[instr] = finding
                    stale.update(users[instr])
            if len(self.divergent_branches) != branches:
                self.divergence = self.schedule.diverge(self.divergent_branches)
                stale.update(phi for block in self.divergence.joins for phi in block.phis)

    def _examine(self, instr: Instr) -> Finding:
        if instr.op == "phi":
            return Finding(self._merge(instr), "given")
        if instr.op == "special" and instr.attrs["name"] in self._specials:
            return Finding(self._specials[instr.attrs["name"]], "given")
        if not instr.is_pure and instr.op != "load":
            return Finding(self._uniform if self._yields_uniform(instr) else None, "given")
        shapes = tuple(shape for shape in map(self.shape, instr.args) if shape is not None)
        if len(shapes) < len(instr.args):
            return _VARYING
        if all(shape.is_uniform for shape in shapes):
            return Finding(lane_shape.uniform(self.lanes, _result_align(instr, shapes)), "stepped")
        if instr.type.is_float or instr.op == "call" or instr.is_ordered:
            return _VARYING
        kept = self._keep_form(instr, shapes) or _VARYING
        if kept.shape and not kept.shape.guarded:
            return kept
        shape = lane_shape.stepped(shapes, _result_align(instr, shapes))
        return Finding(shape, "stepped") if shape else kept if kept.shape else _VARYING

    def _keep_form(self, instr: Instr, shapes: tuple[Shape, ...]) -> Finding | None:
        op, bits = instr.op, instr.type.bits
        addends = [shape for shape in map(self.as_addend, instr.args) if shape]
        if op in FOLDABLE and all(shape.is_known for shape in addends):
            return Finding(lane_shape.evaluated(op, addends, instr.args[-1].type.bits, bits, instr.attrs), "known")
        if (
            op == "icmp"
            and instr.args[0].type.bits >= 8
            and shapes[1].is_uniform
            and lane_shape.compares_alike(shapes[0], shapes[1], instr.attrs["predicate"], unsigned(instr.args[1]))
        ):
            return Finding(Shape(shapes[0].groups, self._uniform.offsets), "stepped")
        if op in ("add", "sub"):
            return Finding(lane_shape.summed(addends[0], addends[1], 1 if op == "add" else -1, bits), "linear")
        if op == "offset" and (index := self.index_shape(instr)):
            return Finding(lane_shape.summed(shapes[0], index, instr.attrs["scale"], bits), "linear")
        if op in ("mul", "shl") and (number := unsigned(instr.args[1])) is not None and (op == "mul" or number < bits):
            return Finding(lane_shape.scaled(shapes[0], number if op == "mul" else 1 << number, bits), "linear")
        if op in ("trunc", "ptrtoint", "inttoptr") and bits > 1:
            return Finding(lane_shape.scaled(shapes[0], 1, bits), "linear")
        if op in ("sext", "zext") and not shapes[0].is_stepped and instr.args[0].type.bits > 1:
            return Finding(self.widened(instr.args[0], instr)[0], "widen")
        if op in ("and", "or", "xor", "lshr", "ashr") and addends[1].is_known and bits > 1:
            shape = lane_shape.bitwise(op, shapes[0], addends[1], bits)
            if not shape and op == "xor" and signed(instr.args[1]) == -1:  # LLVM writes `n - 1 - i` as `n + ~i`.
                return Finding(replace(lane_shape.scaled(shapes[0], -1, bits), align=0), "linear")
            return Finding(shape, "known" if shape and shape.is_known else "bitwise")
        return None

    def _yields_uniform(self, instr: Instr) -> bool:
        if instr.op in ("ballot", "warp_reduce"):
            return self.is_uniform(instr.args[0])
        if instr.op == "shuffle":
            *_, amount, control = instr.args
            return instr.attrs["mode"] == "idx" and unsigned(control) == 31 and self.is_uniform(amount)
        return instr.op in ("alloca", "active_mask", "barrier_count", "clock", "least_of_gang", "greatest_of_gang")

    def _merge(self, phi: Instr) -> Shape | None:
        if phi.block in self.divergence.joins:
            return None
        inputs = [
            self.shape(arg)
            for arg, source in zip(phi.args, phi.targets, strict=True)
            if not isinstance(arg, Undef)
            and live_targets(source)
            and (arg in self.findings or not isinstance(arg, Instr))
        ]
        first = self.findings[phi].shape if phi in self.findings else inputs[0] if inputs else self._uniform
        if first is not None and first.is_stepped and phi not in self.findings:
            first = replace(first, offsets=self._uniform.offsets, align=first.lane_align)
        for shape in inputs:
            first = first and shape and lane_shape.joined(first, shape, phi.type.bits)
        return first


def _result_align(instr: Instr, operands: tuple[Shape, ...]) -> int:
    if not instr.type.is_int:
        return 0
    aligns = [shape.lane_align for shape in operands]
    if instr.op == "mul":
        align = sum(aligns)
    elif instr.op == "shl":
        align = aligns[0] + (unsigned(instr.args[1]) or 0)
    elif instr.op in ("and", "zext", "sext", "trunc"):
        align = max(aligns)
    elif instr.op in ("add", "sub", "or", "xor", "select"):
        align = min(aligns[-2:])
    else:
        return 0
    return min(align, ZERO_BASE - 1)
