"""Prefetches the cache lines that a gang's addresses cover."""

from __future__ import annotations

from typing import Any

from heddle.backend.cpu.vector.gang import Form, Gang
from heddle.ir.nodes import Instr

CACHE_LINE = 64
PAGE = 4096
_MAX_LINES = 4
_STREAM_AHEAD = 2048
_MAX_STREAM_LINES = 16


def emit_prefetch(gang: Gang, instr: Instr) -> None:
    """One for each cache line that the gang covers, unless those are many."""
    if form := gang.form(instr.args[0]):
        _prefetch_lines(gang, form, 0, _MAX_LINES, **instr.attrs)


def prefetch_for_later_gangs(gang: Gang, form: Form) -> None:
    """For a regular load that is masked or gathered, since Zen 5 learns no stream from those."""
    if gang.is_known_full():
        return  # It takes whole vectors, or scalar loads.
    _prefetch_lines(gang, form, _direction(form) * _STREAM_AHEAD, _MAX_STREAM_LINES)


def prefetch_next_page(gang: Gang, form: Form) -> None:
    """Only as far as the second level, which can wait for more lines at once than the first."""
    _prefetch_lines(gang, form, _direction(form) * PAGE, _MAX_STREAM_LINES, far=True)


def _direction(form: Form) -> int:
    return -1 if form.shape.offsets_in(0)[-1] < form.shape.offsets_in(0)[0] else 1


def _prefetch_lines(gang: Gang, form: Form, distance: int, most: int, **attrs: Any) -> None:
    lines = {(group, at // CACHE_LINE) for group, at in zip(form.shape.groups, form.shape.offsets, strict=True)}
    for group, line in sorted(lines) if len(lines) <= most else ():
        gang.builder.op("prefetch", gang.builder.offset(form.bases[group], line * CACHE_LINE + distance), **attrs)
