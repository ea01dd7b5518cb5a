"""Patterns that remove gates. They work on single qubits, and keep the unitary with its phase.

Powers of one Pauli operator add, which gives T² = S, S² = Z and the inverse pairs, and so do rotations. H and the swap
undo themselves. Two such gates meet across any that commute with them: those that act on each shared qubit along the
same axis, where a control's is Z.
"""

from __future__ import annotations

from fractions import Fraction

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)

from heddle.dialects.quantum.circuit import Circuit
from heddle.dialects.quantum.gates import NAMED, Pauli, Unitary
from heddle.dialects.quantum.modules import from_module, gate_op, to_module
from heddle.dialects.quantum.ops import GateOp

_FARTHEST = 200
"""The gates that one may pass, so that the search is not quadratic."""
_LARGEST_DENOMINATOR = 1 << 61
"""So that other readers of OpenQASM can hold a merged angle's integers."""


def _controls(op: GateOp) -> int:
    return len(op.controls)


def _axis(op: GateOp, place: int) -> Pauli | None:
    return Pauli.Z if place < _controls(op) else op.unitary.pauli


def _role(op: GateOp, place: int) -> bool:
    """A power of Z does not tell its target from its controls."""
    return place < _controls(op) or op.unitary[:2] == ("power", Pauli.Z)


def _reachable(op: GateOp, place: int) -> list[Operation]:
    """The gates of its kind that it could be moved up to on one qubit, and that give that qubit the same role."""
    found: list[Operation] = []
    value: SSAValue = op.results[place]
    for _ in range(_FARTHEST):
        use = value.first_use
        if not use or not isinstance(other := use.operation, GateOp):
            break
        is_alike = other.unitary[:2] == op.unitary[:2] and len(other.operands) == len(op.operands)
        found += [other] * (is_alike and _role(other, use.index) == _role(op, place))
        if not _axis(op, place) or _axis(other, use.index) != _axis(op, place):
            break
        value = other.results[use.index]
    return found


def _have_short_sum(first: Fraction, second: Fraction) -> bool:
    return (first + second).denominator <= max(_LARGEST_DENOMINATOR, first.denominator, second.denominator)


class MergeGates(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: GateOp, rewriter: PatternRewriter) -> None:
        first, *others = (_reachable(op, place) for place in range(len(op.operands)))
        partner = next((each for each in first if all(each in found for found in others)), None)
        if isinstance(partner, GateOp) and _have_short_sum(op.unitary.angle, partner.unitary.angle):
            rewriter.replace(op, [], op.operands)
            if (unitary := op.unitary).pauli:
                merged = unitary.turned(unitary.angle + partner.unitary.angle)
                rewriter.replace(partner, gate_op(merged, _controls(partner), partner.operands))
            else:
                rewriter.replace(partner, [], partner.operands)


class RemoveWholeTurns(RewritePattern):
    """A rotation by 2π is -I, so under controls it is a Z on them."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: GateOp, rewriter: PatternRewriter) -> None:
        unitary: Unitary = op.unitary
        if unitary.pauli and not unitary.angle:
            rewriter.replace(op, [], op.operands)
        elif unitary.angle == Fraction(2) and _controls(op):
            *controls, target = op.operands
            phase = gate_op(NAMED["z"], len(controls) - 1, controls)
            rewriter.replace(op, phase, [*phase.results, target])


def optimise(circuit: Circuit) -> Circuit:
    patterns = GreedyRewritePatternApplier([RemoveWholeTurns(), MergeGates()], dce_enabled=False)
    PatternRewriteWalker(patterns).rewrite_module(module := to_module(circuit))
    return Circuit(circuit.qubits, from_module(module).steps, circuit.bits)
