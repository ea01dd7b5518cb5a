"""`__host__` and `__device__` on functions.

To nvcc they are no part of a signature, and the declarations of a function pool them. To clang they tell
overloads apart.
"""

from __future__ import annotations

from heddle.frontend.cuda.diagnostics import Finding
from heddle.frontend.cuda.sources import Change, Site, Sources, is_library

# Spelt unlike the user's markers, so that a later round knows its own work.
HOST = b"__attribute__((host)) "
DEVICE = b"__attribute__((device)) "
_PREFERRED = b'__attribute__((__enable_if__(true, ""))) '


def mark(function: Site, *markers: bytes) -> list[Change]:
    """Adds, before a function's name, those of the markers that no earlier round added."""
    missing = b"".join(marker for marker in markers if not _has(function, marker))
    tokens = function.tokens
    if not missing or b"__global__" in specifiers(function):
        return []
    return function.changed(tokens.prefix(tokens.qualified_start(function.token), missing))


def body(function: Site) -> int | None:
    """The first brace of a function's definition."""
    end = function.tokens.next_of(function.token, b"{", b";")
    return end if end is not None and function.tokens[end] == b"{" else None


def specifiers(function: Site) -> bytes:
    return function.tokens.text(function.tokens.statement_start(function.token), function.token)


def _has(function: Site, marker: bytes) -> bool:
    return marker in specifiers(function)


def _redeclaration(new: Site, finding: Finding, sources: Sources) -> list[Change]:
    message = finding.remark.message
    for note in finding.notes_saying("previous declaration"):
        old = sources.site(note)
        if old is None or is_library(note.places[0].file):
            return _own_version(new, finding, sources) if finding.remark.kind == "error" else []
        if body(old) and body(new):  # Overloads written for clang.
            return []
        # Leaving out `__device__` adds nothing, but adding it to a host function gives both sides.
        only_device = "new declaration is __host__ function, old declaration is __device__" in message
        markers = (DEVICE,) if only_device else (HOST, DEVICE)
        return [*mark(old, *markers), *mark(new, *markers)]
    return []


def _own_version(function: Site, finding: Finding, _: Sources) -> list[Change]:
    """The user defines a function that the headers have. It becomes an overload that wins every tie."""
    clashes = any(is_library(note.places[0].file) for note in finding.notes_saying("previous de"))
    return mark(function, _PREFERRED) if clashes and function.tokens[function.token + 1] == b"(" else []


def _specialisation(special: Site, finding: Finding, sources: Sources) -> list[Change]:
    """clang does not say which markers either side has, so they are added one a round until the two agree."""
    for note in finding.notes_saying("target attributes do not match"):
        if (template := sources.site(note)) and b"__global__" not in specifiers(template):
            return mark(special, DEVICE) or mark(special, HOST) or mark(template, HOST, DEVICE)
    return []


def _wider_use(use: Site, finding: Finding, sources: Sources) -> list[Change]:
    """Both sides may call a function that is `= default`, and ask for the type of any call.

    For a destructor that is defined outside its class, this error is the only sign that markers were left out.
    """
    changes = []
    for note in (*finding.notes_saying("not viable: call to __"), *finding.notes_saying("declared here")):
        if callee := sources.site(note):
            tokens, name = callee.tokens, callee.token
            is_default = tokens[(tokens.next_of(name, b"{", b";") or 0) - 1] == b"default"
            is_outer_destructor = (tokens[name - 1], tokens[name]) == (b"::", b"~")
            if is_default or is_outer_destructor or (tokens.is_name(name) and _is_unevaluated(use)):
                changes += mark(callee, HOST, DEVICE)
    return changes


def _is_unevaluated(site: Site) -> bool:
    tokens, index = site.tokens, site.token
    while tokens[index := tokens.statement_start(index) - 1] == b"(":
        if tokens[index - 1] in (b"decltype", b"sizeof", b"noexcept"):
            return True
    return False


RULES = {
    r"function '.*' cannot overload __|-Wnvcc-compat": _redeclaration,
    r"^redefinition of": _own_version,
    r"^no function template matches|^explicit instantiation of": _specialisation,
    r"^no matching|^no viable|^reference to __\w+ function": _wider_use,
}
