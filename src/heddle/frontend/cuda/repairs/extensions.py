"""Departures from standard C++ that nvcc or g++ lets pass, and for which clang has no flag."""

from __future__ import annotations

import re

from heddle.frontend.cuda.diagnostics import Finding
from heddle.frontend.cuda.operands import sum_start, unary_end
from heddle.frontend.cuda.sources import Change, Site, Sources
from heddle.frontend.cuda.tokens import Tokens

_UNROLL = re.compile(rb"""(\#\s*pragma|_Pragma\s*\(\s*")\s*(no)?unroll\b""")
_NOT_ASSIGNABLE = {b"const", b"constexpr", b"auto", b"&", b","}
_AFTER_A_TYPE = (b"*", b"&", b"<", b"::")
_ZEROS = (b"0", b"0L", b"0u", b"0U", b"NULL", b"nullptr")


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
    """Either operand of a sum may be the pointer, so both are wrapped."""
    tokens, operator = site.tokens, site.token
    left, right = (sum_start(tokens, operator), operator - 1), (operator + 1, unary_end(tokens, operator + 1))
    operands = {b"+": [left, right], b"-": [left], b"+=": [left], b"-=": [left]}.get(tokens[operator], [])
    if any(first > last or _is_in_bytes(tokens, first, last) for first, last in operands):
        return []
    named = [(first, last) for first, last in operands if not (first == last and tokens[first][:1].isdigit())]
    return site.changed(*(tokens.wrap(first, last, b" __heddle_in_bytes(", b")") for first, last in named))


def _is_in_bytes(tokens: Tokens, first: int, last: int) -> bool:
    return tokens[first] == b"__heddle_in_bytes" and tokens.partner(first + 1) == last


def _size_of_void(site: Site, _: Finding, __: Sources) -> list[Change]:
    tokens, keyword = site.tokens, site.token
    is_plain = [tokens[keyword + ahead] for ahead in range(4)] == [b"sizeof", b"(", b"void", b")"]
    return site.changed(tokens.replace(keyword + 2, b"char")) if is_plain else []


def _pointer_against_zero(site: Site, _: Finding, __: Sources) -> list[Change]:
    zeros = [index for index in (site.token + 1, site.token - 1) if site.tokens[index] in _ZEROS]
    is_new = zeros and site.tokens[zeros[0] - 1] != b")"
    return site.changed(site.tokens.prefix(zeros[0], b"(void*)")) if is_new else []


def _narrowed_pointer(site: Site, _: Finding, __: Sources) -> list[Change]:
    """`(unsigned)pointer % 16`, and the other two ways to write that cast."""
    tokens, first = site.tokens, site.token
    if tokens[first] == b"(":
        operand = tokens.partner(first) + 1
        is_new = tokens[operand + 1] != b"__UINTPTR_TYPE__"
        return site.changed(tokens.replace(operand - 1, b")(__UINTPTR_TYPE__)")) if is_new else []
    opening = tokens.next_of(first, b"(", b";")
    if opening is None or tokens[opening] != b"(" or tokens[opening + 2] == b"__UINTPTR_TYPE__":
        return []
    edits = [tokens.wrap(opening, tokens.partner(opening), b"((__UINTPTR_TYPE__)", b")")]
    return site.changed(
        *edits, *([tokens.replace(first, b"static_cast")] if tokens[first] == b"reinterpret_cast" else [])
    )


def _initialised_variable_array(site: Site, _: Finding, __: Sources) -> list[Change]:
    """`int a[n] = {1}` becomes two declarators, of which the second fills the first."""
    tokens = site.tokens
    opening = _enclosing_subscript(site)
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
    filler = b", *__heddle_%s __attribute__((__unused__)) = ::__heddle::fill(%s)" % (name, arguments)
    return site.changed(tokens.replace(first, filler, last))


def _foldable_bound(site: Site, _: Finding, __: Sources) -> list[Change]:
    """An array's size in device code may come from `const float`s."""
    tokens = site.tokens
    opening = _enclosing_subscript(site)
    if opening is None or tokens[opening + 1] == b"__HEDDLE_FOLDED":
        return []
    return site.changed(tokens.wrap(opening + 1, tokens.partner(opening) - 1, b"__HEDDLE_FOLDED(", b")"))


def _enclosing_subscript(site: Site) -> int | None:
    return next((index for index in (site.token, *site.tokens.before(site.token)) if site.tokens[index] == b"["), None)


def _bypassed_initialiser(_: Site, finding: Finding, sources: Sources) -> list[Change]:
    """`case 0: int x = 1; ... case 1:`. The variable is assigned to instead, or else gets a block of its own."""
    variables = filter(None, map(sources.site, finding.notes_saying("jump bypasses variable init")))
    return [change for variable in variables for change in _assign_instead(variable) or _own_block(variable)]


def _assign_instead(variable: Site) -> list[Change]:
    tokens, name = variable.tokens, variable.token
    specifiers = {tokens[index] for index in range(tokens.statement_start(name), name)}
    end = tokens.next_of(name, b",", b";")
    if end is None or (tokens[name + 1], tokens[end]) != (b"=", b";") or specifiers & _NOT_ASSIGNABLE:
        return []
    return variable.changed(tokens.prefix(name, tokens[name] + b"; "))


def _own_block(variable: Site) -> list[Change]:
    """It ends at the next label. If a name that is declared in it could be meant after that, the error stands."""
    tokens, start = variable.tokens, variable.tokens.statement_start(variable.token)
    level = list(tokens.after(start - 1))
    label = next((index for index in level if _is_label(tokens, index)), None)
    if label is None:
        return []
    declared = {tokens[index] for index in level if index < label and _may_be_declared(tokens, index)}
    if any(tokens[index] in declared for index in range(label, level[-1])):
        return []
    return variable.changed(tokens.wrap(start, label - 1, b"{ ", b" }"))


def _is_label(tokens: Tokens, index: int) -> bool:
    return tokens[index] in (b"case", b"default") or (tokens[index + 1] == b":" and tokens[index - 1] in (b";", b"}"))


def _may_be_declared(tokens: Tokens, index: int) -> bool:
    start = tokens.statement_start(index)
    is_declaration = tokens.is_name(start) and (tokens.is_name(start + 1) or tokens[start + 1] in _AFTER_A_TYPE)
    follows_type = index > start and (tokens.is_name(index - 1) or tokens[index - 1] in (b"*", b"&", b",", b">"))
    return is_declaration and follows_type and tokens[index + 1] in (b"=", b";", b",", b"[", b"(", b"{")


def _unsigned_argument_count(site: Site, _: Finding, __: Sources) -> list[Change]:
    tokens, first = site.tokens, site.token + 2
    comma = tokens.next_of(site.token + 1, b",")
    return site.changed(tokens.replace(first, b"int", max(first, comma - 2))) if comma else []


def _needless_template(site: Site, _: Finding, __: Sources) -> list[Change]:
    """`object.template f()`, where `f` is no template."""
    keywords = (index for index in (site.token, site.token - 1) if site.tokens[index] == b"template")
    return site.changed(*(site.tokens.replace(index, b"") for index in keywords))


def _missing_template(site: Site, _: Finding, __: Sources) -> list[Change]:
    """`Scale<T>::by<N>(x)`, where the class depends on a parameter. clang points at the start of the name."""
    tokens, index = site.tokens, site.token
    while tokens[index] == b"::" or tokens.is_name(index):
        index += 1
        if tokens[index] == b"<":
            name, index = index - 1, tokens.angle_partner(index) + 1
            if tokens[name - 1] == b"::" and tokens[index] == b"(":
                return site.changed(tokens.prefix(name, b"template "))
    return []


def _standard_name(site: Site, _: Finding, __: Sources) -> list[Change]:
    """`using ::arg;`, which Eigen writes for nvcc in device code, where only `std::arg` exists."""
    tokens = site.tokens
    scope = site.token - (tokens[site.token] != b"::")
    return site.changed(tokens.prefix(scope, b"std")) if (tokens[scope - 1], tokens[scope]) == (b"using", b"::") else []


def _open_enumeration(_: Site, finding: Finding, sources: Sources) -> list[Change]:
    """A constant outside the range of its enumeration, as in Boost.MPL. With a fixed type, any `int` is inside."""
    notes = finding.notes_saying("outside the valid range of values")
    names = {name.encode() for note in notes for name in re.findall(r"enumeration type '(?:.*::)?(\w+)'", note.message)}
    return [
        Change(path, tokens.prefix(index + 2, b": int "))
        for path, tokens in (sources.files() if names else ())
        if any(name in tokens.source for name in names)
        for index in range(len(tokens))
        if tokens[index] == b"enum" and tokens[index + 1] in names and tokens[index + 2] == b"{"
    ]


RULES = {
    r"": _bad_unroll,
    r"^expected a for, while, or do-while loop to follow|^expected statement": _stray_unroll,
    r"^arithmetic on a pointer to void": _void_arithmetic,
    r"^invalid application of 'sizeof' to an incomplete type 'void'": _size_of_void,
    r"^ordered comparison between pointer and zero|^invalid operands .*\*' and 'std::nullptr_t": _pointer_against_zero,
    r"^cast from pointer to smaller type": _narrowed_pointer,
    r"^variable-sized object may not be initialized": _initialised_variable_array,
    r"^cannot use variable-length arrays in": _foldable_bound,
    r"^cannot jump from": _bypassed_initialiser,
    r"following the 'template' keyword does not refer to a template": _needless_template,
    r"^missing 'template' keyword|^reference to overloaded function could not be resolved": _missing_template,
    r"^no member named '\w+' in the global namespace": _standard_name,
    r"constant expression": _open_enumeration,
    r"^first parameter of 'main'": _unsigned_argument_count,
}
