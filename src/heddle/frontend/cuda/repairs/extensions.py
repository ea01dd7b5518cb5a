"""Departures from standard C++ that nvcc or g++ lets pass, and for which clang has no flag."""

from __future__ import annotations

import re

from heddle.frontend.cuda.diagnostics import Finding
from heddle.frontend.cuda.sources import Change, Site, Sources

_UNROLL = re.compile(rb"""(\#\s*pragma|_Pragma\s*\(\s*")\s*(no)?unroll\b""")
_AS_INTEGER = b"(__UINTPTR_TYPE__)("


def _bad_unroll(site: Site, _: Finding, __: Sources) -> list[Change]:
    """One with a count that is no positive constant, or the second of two."""
    return site.changed(site.tokens.replace(site.token, b"")) if _UNROLL.match(site.tokens[site.token]) else []


def _stray_unroll(site: Site, finding: Finding, sources: Sources) -> list[Change]:
    """One that no loop follows. clang points at what does follow."""
    outermost = next(sources.sites(finding.remark))
    for tokens, index, owner in (
        (site.tokens, site.token - 1, site),
        (outermost.tokens, outermost.token - 1, outermost),
    ):
        while tokens.is_directive(index) and not _UNROLL.match(tokens[index]):
            index -= 1
        is_macro = "#pragma" in finding.remark.message and tokens.is_name(index)
        if is_macro or _UNROLL.match(tokens[index]):
            return owner.changed(tokens.replace(index, b""))
    return []


def _void_arithmetic(site: Site, _: Finding, __: Sources) -> list[Change]:
    operands = [(first, last) for first, last in site.underlined() if site.tokens[first + 1] != b"__heddle"]
    return site.changed(*(site.tokens.wrap(first, last, b" ::__heddle::in_bytes(", b")") for first, last in operands))


def _size_of_void(site: Site, _: Finding, __: Sources) -> list[Change]:
    tokens, keyword = site.tokens, site.token
    is_plain = [tokens[keyword + ahead] for ahead in range(4)] == [b"sizeof", b"(", b"void", b")"]
    return site.changed(tokens.replace(keyword + 2, b"char")) if is_plain else []


def _pointer_against_zero(site: Site, _: Finding, __: Sources) -> list[Change]:
    return site.changed(*(site.tokens.wrap(first, last, _AS_INTEGER, b")") for first, last in site.underlined()))


def _narrowed_pointer(site: Site, _: Finding, __: Sources) -> list[Change]:
    """`(unsigned)pointer % 16`."""
    tokens = site.tokens
    operands = [(first, last) for first, last in site.underlined() if first > site.token]
    edits = [tokens.wrap(first, last, _AS_INTEGER, b")") for first, last in operands[-1:]]
    if edits and tokens[site.token] == b"reinterpret_cast":
        edits.append(tokens.replace(site.token, b"static_cast"))
    return site.changed(*edits)


def _initialised_variable_array(site: Site, _: Finding, __: Sources) -> list[Change]:
    """`int a[n] = {1}` becomes two declarators, of which the second fills the first."""
    tokens = site.tokens
    opening = next((index for index in tokens.before(site.token) if tokens[index] == b"["), None)
    if opening is None:
        return []
    while tokens[opening - 1] == b"]":
        opening = tokens.partner(opening - 1)
    name, first, rank = tokens[opening - 1], opening, 0
    while tokens[first] == b"[":
        first, rank = tokens.partner(first) + 1, rank + 1
    values = first + (tokens[first] == b"=")
    last = tokens.partner(values) if tokens[values] == b"{" else values
    is_zero = all(
        re.fullmatch(rb"[{},]|0\.?0*[fFuUlL]*|false|NULL|nullptr", tokens[i]) for i in range(values, last + 1)
    )
    if rank > 1 and not is_zero:
        return []
    arguments = b"&%s%s, sizeof %s" % (name, b"[0]" * rank, name) + (
        b"" if is_zero else b", " + tokens.text(values, last)
    )
    filler = b", *__heddle_%s __attribute__((unused)) = ::__heddle::fill(%s)" % (name, arguments)
    return site.changed(tokens.replace(first, filler, last))


def _foldable_bound(site: Site, _: Finding, __: Sources) -> list[Change]:
    """An array's size in device code may come from `const float`s."""
    tokens = site.tokens
    edits = []
    for index in tokens.after(site.token):
        if tokens[index] != b"[":
            break
        if tokens[index + 1] not in (b"]", b"__HEDDLE_FOLDED"):
            edits.append(tokens.wrap(index + 1, tokens.partner(index) - 1, b"__HEDDLE_FOLDED(", b")"))
    return site.changed(*edits)


def _bypassed_initialiser(_: Site, finding: Finding, sources: Sources) -> list[Change]:
    """`case 0: int x = 1; ... case 1:`. The variable gets a block of its own, or else an assignment."""
    changes = []
    for variable in filter(None, map(sources.site, finding.notes_saying("jump bypasses variable init"))):
        tokens, name = variable.tokens, variable.token
        level = list(tokens.after(name))
        labels = (
            i
            for i in level
            if tokens[i] in (b"case", b"default") or (tokens[i + 1] == b":" and tokens[i - 1] in (b";", b"}"))
        )
        label = next(labels, None)
        if label is None:
            continue
        start = tokens.statement_start(name)
        declared = {
            tokens[i]
            for i in range(start, label)
            if tokens[i + 1] in (b"=", b";", b",", b"[")
            and i in (name, *level)
            and (tokens.is_name(i - 1) or tokens[i - 1] in (b"*", b"&", b",", b">"))
        }
        if not any(tokens[index] in declared for index in range(label, level[-1])):
            return variable.changed(tokens.wrap(start, label - 1, b"{ ", b" }"))
        if tokens[name + 1] == b"=" and tokens[tokens.next_of(name, b",", b";") or 0] == b";":
            changes += variable.changed(tokens.replace(name, tokens[name] + b"; " + tokens[name]))
            changes += variable.changed(
                *(
                    tokens.replace(i, b"")
                    for i in range(start, name)
                    if tokens[i] == b"const" and tokens[name - 1] != b"*"
                )
            )
    return changes


def _unsigned_argument_count(site: Site, _: Finding, __: Sources) -> list[Change]:
    tokens, first = site.tokens, site.token + 2
    comma = tokens.next_of(site.token + 1, b",")
    return site.changed(tokens.replace(first, b"int", max(first, comma - 2))) if comma else []


RULES = {
    r"": _bad_unroll,
    r"^expected a for, while, or do-while loop to follow|^expected statement": _stray_unroll,
    r"^arithmetic on (a pointer|pointers) to void": _void_arithmetic,
    r"^invalid application of 'sizeof' to an incomplete type 'void'": _size_of_void,
    r"^ordered comparison between pointer and zero": _pointer_against_zero,
    r"^cast from pointer to smaller type": _narrowed_pointer,
    r"^variable-sized object may not be initialized": _initialised_variable_array,
    r"^cannot use variable-length arrays in": _foldable_bound,
    r"^cannot jump from": _bypassed_initialiser,
    r"^first parameter of 'main'": _unsigned_argument_count,
}
