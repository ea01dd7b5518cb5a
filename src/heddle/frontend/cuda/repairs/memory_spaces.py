"""Declarations of `__shared__` variables, and memory-space qualifiers where they mean nothing."""

from __future__ import annotations

from collections.abc import Iterator

from heddle.frontend.cuda.diagnostics import Finding
from heddle.frontend.cuda.sources import Change, Site, Sources
from heddle.frontend.cuda.tokens import Tokens


def _declaration(site: Site) -> range:
    """Its tokens, without the semicolon. In a macro it may end with the macro."""
    tokens = site.tokens
    end = site.token
    for end in tokens.after(site.token):
        if tokens[end] == b";":
            break
    else:
        end = tokens.partner(end) + 1 if tokens[end] in (b"[", b"(") else end + 1
    start = tokens.statement_start(site.token)
    while tokens[start - 1] == b"}" and _is_class_body(tokens, tokens.partner(start - 1)):
        start = tokens.statement_start(tokens.partner(start - 1))
    return range(start, end)


def _is_class_body(tokens: Tokens, brace: int) -> bool:
    return any(tokens[brace - back] in (b"struct", b"union", b"class") for back in (1, 2))


def _declared_names(tokens: Tokens, declaration: range) -> Iterator[int]:
    """The last plain name of each declarator, outside any brackets."""
    name, resume = None, 0
    for index in tokens.after(declaration.start - 1):
        if index >= declaration.stop:
            break
        if index <= resume:
            continue
        if tokens[index] == b"<":
            resume = tokens.angle_partner(index)
        elif tokens[index] == b"," and name:
            yield name
        elif tokens.is_name(index) and tokens[index + 1] != b"(":
            name = index
    if name:
        yield name


def _constructed_object(site: Site, _: Finding, __: Sources) -> list[Change]:
    """nvcc runs no constructor for shared memory. The declaration becomes a typedef, which support.cuh uses."""
    tokens, declaration = site.tokens, _declaration(site)
    words = [tokens[index] for index in declaration]
    names = list(_declared_names(tokens, declaration))
    is_initialised = (
        any(tokens[name + 1] in (b"=", b"{") for name in names) or b"=" in words[site.token - declaration.start :]
    )
    if b"__shared__" not in words or b"extern" in words or site.token not in names or is_initialised:
        return []
    respelt = {b"static": b"", b"__device__": b"", b"__shared__": b"typedef", b"alignas": b"__align__"}
    edits = [tokens.replace(index, respelt[tokens[index]]) for index in declaration if tokens[index] in respelt]
    storage = b"".join(b"; __HEDDLE_UNCONSTRUCTED(%s)" % tokens[name] for name in names)
    last = declaration[-1]
    for index in {*names, last}:
        text = b"__HEDDLE_TYPE_OF(%s)" % tokens[index] if index in names else tokens[index]
        edits.append(tokens.replace(index, text + (storage if index == last else b"")))
    return site.changed(*edits)


def _extern_with_a_size(site: Site, _: Finding, __: Sources) -> list[Change]:
    """`extern __shared__ int cells[32];` is an ordinary definition to nvcc."""
    tokens = site.tokens
    return site.changed(*(tokens.replace(index, b"") for index in _declaration(site) if tokens[index] == b"extern"))


def _idle_qualifier(site: Site, _: Finding, __: Sources) -> list[Change]:
    """`__device__` beside `__shared__`, or any space on a parameter."""
    tokens = site.tokens
    start = tokens.statement_start(site.token)
    is_shared = any(tokens[index] == b"__shared__" for index in _declaration(site))
    if tokens[site.token] in (b"__device__", b"__constant__") and (is_shared or tokens[start - 1] == b"("):
        return site.changed(tokens.replace(site.token, b""))
    return []


def _static_object(site: Site, _: Finding, __: Sources) -> list[Change]:
    """A `static` object in device code is a `__device__` variable, and may have an empty device constructor."""
    tokens, declaration = site.tokens, _declaration(site)
    statics = [index for index in declaration if tokens[index] == b"static" and tokens[index + 1] != b"__device__"]
    is_local = next(tokens.enclosing_blocks(site.token), None) is not None
    return site.changed(tokens.replace(statics[0], b"static __device__")) if statics and is_local else []


RULES = {
    r"^reference to __device__ function '.*' in global initializer": _static_object,
    r"^initialization is not supported for __shared__|^no matching constructor|deleted default": _constructed_object,
    r"^__shared__ variable '.*' cannot be 'extern'": _extern_with_a_size,
    r"are not allowed on non-static local variables": _idle_qualifier,
}
