"""Turns clang's objections to code that nvcc accepts into edits of that code. See docs/dialect.md.

A rule is a pattern for clang's message, and a function that gives the changes, or none if the error should stand.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from heddle.frontend.cuda.diagnostics import Finding
from heddle.frontend.cuda.habits import habit_edits
from heddle.frontend.cuda.repairs import coordinates, extensions, markers, memory_spaces, wrong_side
from heddle.frontend.cuda.repairs.dynamic_parallelism import refuse_dynamic_parallelism
from heddle.frontend.cuda.repairs.functors import share_call_operators
from heddle.frontend.cuda.sources import Change, Site, Sources

SUPPORT_HEADER = Path(__file__).with_name("support.cuh")

Rule = Callable[[Site, Finding, Sources], list[Change]]


def repair(findings: Sequence[Finding], sources: Sources, warnings: list[str]) -> bool:
    """Makes one round of repairs, and says whether there were any.

    An error may only follow from one of an earlier stage, so a stage waits until those before it have no work.
    """
    refuse_dynamic_parallelism(findings)
    if sources.apply(_habits(findings, sources)):
        return True
    for rules in (markers.RULES, memory_spaces.RULES | extensions.RULES, coordinates.RULES):
        if sources.apply(changes for _, _, changes in _repairs(rules, findings, sources)):
            return True
    if sources.apply(share_call_operators(findings, sources)):
        return True
    traps = list(_repairs(wrong_side.RULES, findings, sources))
    warnings += [text for site, finding, _ in traps if (text := wrong_side.warning(site, finding))]
    return sources.apply(changes for _, _, changes in traps)


def _habits(findings: Sequence[Finding], sources: Sources) -> Iterator[list[Change]]:
    remarks = [remark for finding in findings if finding.remark.kind == "error" for remark in finding.remarks]
    for site in {site.path: site for remark in remarks for site in sources.sites(remark)}.values():
        yield site.changed(*habit_edits(site.tokens))


def _repairs(
    rules: Mapping[str, Rule], findings: Sequence[Finding], sources: Sources
) -> Iterator[tuple[Site, Finding, list[Change]]]:
    for finding in findings:
        if site := sources.site(finding.remark):
            for pattern, rule in rules.items():
                if re.search(pattern, finding.remark.message) and (changes := rule(site, finding, sources)):
                    yield site, finding, changes
                    break
