"""A `__host__ __device__` function that calls what only one side has.

nvcc warns, and leaves the call out of the other side's code. Here a thread that reaches it stops with a message.
"""

from __future__ import annotations

import re

from heddle.frontend.cuda.diagnostics import Finding
from heddle.frontend.cuda.operands import postfix_start
from heddle.frontend.cuda.repairs.markers import DEVICE, HOST, body, mark
from heddle.frontend.cuda.sources import Change, Site, Sources

_CALL = r"^reference to (__\w+__) function '(.*)' in __host__ __device__ function"
_UNCHECKED = re.compile(rb"nv_exec_check_disable|hd_warning_disable")


def warning(call: Site, finding: Finding) -> str | None:
    match = re.match(_CALL, finding.remark.message)
    if match is None or match[1] != "__host__" or _UNCHECKED.search(call.tokens.source):
        return None
    file, line, column = finding.remark.places[0]
    return f"{file}:{line}:{column}: warning: device code cannot call the __host__ function '{match[2]}'"


def _call(call: Site, finding: Finding, sources: Sources) -> list[Change]:
    side, name = re.findall(_CALL, finding.remark.message)[0]
    tokens = call.tokens
    # On the host's side this is an error to nvcc too, unless it is waved through or the markers were pooled.
    if side != "__host__" and not (_UNCHECKED.search(tokens.source) or HOST in tokens.source):
        return []
    callee = next(filter(None, map(sources.site, finding.notes_saying("declared here"))), None)
    is_named = tokens[call.token] == name.partition("<")[0].encode() or name.startswith("__read_")
    is_member = tokens[call.token - 1] in (b".", b"->")
    # In a template, the same words may call a device function in another instantiation.
    if is_named and (not _in_template(call) or not (callee or is_member) or name.startswith("__read_")):
        return _trap_call(call)
    return _trap_callee(callee) if callee else _emit_only_if_used(call)


def _trap_call(call: Site) -> list[Change]:
    tokens, last = call.tokens, call.token
    if tokens[last + 1] == b"<" and tokens[tokens.angle_partner(last + 1) + 1] == b"(":
        last = tokens.angle_partner(last + 1)
    if tokens[last + 1] == b"(":
        last = tokens.partner(last + 1)
    elif tokens[last - 1] != b".":  # An address, or a type.
        return []
    first = postfix_start(tokens, call.token)
    return call.changed(tokens.wrap(first, last, b"::__heddle::wrong_side<decltype(", b")>()"))


def _trap_callee(callee: Site) -> list[Change]:
    """Only this pass sees the change. A constructor, or a function whose type is deduced, keeps its body."""
    tokens, opening = callee.tokens, body(callee)
    changes = mark(callee, HOST, DEVICE)
    if changes and opening:
        head = [tokens[index] for index in range(tokens.statement_start(callee.token), opening)]
        has_result = tokens.qualified_start(callee.token) > tokens.statement_start(callee.token)
        if has_result and not {b"auto", b":", b"explicit", b"~"}.intersection(head):
            trap = b"{ ::__heddle::wrong_side<void>(); }"
            changes += callee.changed(tokens.replace(opening, trap, tokens.partner(opening)))
    return changes


def _emit_only_if_used(call: Site) -> list[Change]:
    """For an operator, constructor or destructor of the library's: clang checks an inline caller only if it is used."""
    tokens = call.tokens
    for block in reversed(list(tokens.enclosing_blocks(call.token))):
        start = _heading(call, block)
        words = [tokens[index] for index in range(start, block)]
        if b"(" in words and not {b"struct", b"class", b"namespace"}.intersection(words[: words.index(b"(")]):
            unchanged = {b"__inline__", b"template", b"extern"}.intersection(words)
            return [] if unchanged else call.changed(tokens.prefix(start, b"__inline__ "))
    return []


def _heading(site: Site, block: int) -> int:
    """Where the declaration that a brace belongs to starts, before any list of bases or initialisers."""
    tokens = site.tokens
    start = tokens.statement_start(block)
    if tokens[start - 1] == b":" and tokens[start - 2] not in (b"public", b"protected", b"private"):
        return tokens.statement_start(start - 1)
    return start


def _in_template(site: Site) -> bool:
    """Errs towards yes: a macro's body may be expanded in a template, and a macro may open one."""
    tokens = site.tokens
    blocks = list(tokens.enclosing_blocks(site.token))
    headings = (tokens[index] for block in blocks for index in range(_heading(site, block), block))
    return not blocks or bool({b"template", b"auto"}.intersection(headings))


RULES = {_CALL: _call}
