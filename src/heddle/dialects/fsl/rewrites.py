"""Prepares a machine for lowering. Each norm is then computed once a step, and nothing that no one reads."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp, f32
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)
from xdsl.transforms.common_subexpression_elimination import cse

from heddle.dialects.fsl import ops


class ExpandScanComplete(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ops.ScanCompleteOp, rewriter: PatternRewriter) -> None:
        norm = ops.NormOp.create(operands=[op.source], result_types=[f32])
        rewriter.replace(op, [norm, ops.CompareOp.of(norm.result, "<", op.tolerance.value.data)])


class RemoveShadowedTransitions(RewritePattern):
    """One is never taken after another from the same mode, whose guard is the same or always holds."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ops.FsmTransitionOp, rewriter: PatternRewriter) -> None:
        kept, seen = [], set[object]()
        for source, target, guard in op.transitions:
            if not seen & {(source, guard), source}:
                kept.append((source, target, guard))
            seen.add(source if isinstance(guard.owner, ops.AllOp) and not guard.owner.operands else (source, guard))
        if len(kept) < len(op.guards):
            rewriter.replace(op, ops.FsmTransitionOp.of(op.mode, kept))


def simplify(module: ModuleOp) -> None:
    walker = PatternRewriteWalker(GreedyRewritePatternApplier([ExpandScanComplete(), RemoveShadowedTransitions()]))
    for _ in range(2):  # Guards are seen to be the same only once they are shared.
        walker.rewrite_module(module)
        cse(module)
