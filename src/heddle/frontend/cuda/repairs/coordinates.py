"""`threadIdx` and its kin as whole values.

To nvcc they are a `uint3` or a `dim3`. Here each has a type of its own, which only converts to those.
"""

from __future__ import annotations

from heddle.frontend.cuda.diagnostics import Finding
from heddle.frontend.cuda.sources import Change, Site, Sources
from heddle.frontend.cuda.tokens import Tokens

_NAMES = (b"threadIdx", b"blockIdx", b"blockDim", b"gridDim")
_BEFORE_A_VALUE = (b"(", b",", b"=", b"?", b":", b"{", b"+", b"-", b"*", b"/", b"==", b"!=", b"return")
_STATEMENT_ENDS = (b";", b"")
_VALUE = b"__heddle_coordinates"
_NOT_AGAIN = (_VALUE, b"dim3", b"uint3")


def _as_values(_: Site, finding: Finding, sources: Sources) -> list[Change]:
    """Changes the statements that clang names, and copies made by `auto`, of which it says nothing."""
    changes = []
    for site in (site for remark in finding.remarks for site in sources.sites(remark)):
        tokens = site.tokens
        uses = {*_statement(tokens, site.token), *(index for index in range(len(tokens)) if _is_copied(tokens, index))}
        changes += site.changed(
            *(tokens.wrap(use, use, b" %s(" % _VALUE, b")") for use in uses if _is_whole(tokens, use))
        )
    return changes


def _statement(tokens: Tokens, index: int) -> range:
    first = last = index
    while tokens[first - 1] not in (*_STATEMENT_ENDS, b"{", b"}"):
        first -= 1
    while tokens[last] not in _STATEMENT_ENDS:
        last += 1
    return range(first, last)


def _is_copied(tokens: Tokens, index: int) -> bool:
    return tokens[index] in _NAMES and any(tokens[other] == b"auto" for other in _statement(tokens, index))


def _is_whole(tokens: Tokens, index: int) -> bool:
    is_value = tokens[index] in _NAMES and tokens[index - 1] in _BEFORE_A_VALUE and tokens[index - 2] not in _NOT_AGAIN
    return is_value and tokens[index + 1] not in (b".", b"(", b"=")


RULES = {r"__heddle_(threadIdx|blockIdx|blockDim|gridDim)|^no setter defined|ambiguous|^no matching": _as_values}
