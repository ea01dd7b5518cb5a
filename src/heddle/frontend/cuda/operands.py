"""How far the operands of an expression reach, judged by tokens alone."""

from __future__ import annotations

from heddle.frontend.cuda.tokens import Tokens

_PREFIXES = (b"*", b"&", b"+", b"-", b"!", b"~", b"++", b"--", b"::", b"sizeof")
_WITHIN_A_SUM = (b".", b"->", b"/", b"%", *_PREFIXES)
_CONDITIONS = (b"if", b"while", b"for", b"switch")


def is_atom(tokens: Tokens, index: int) -> bool:
    return tokens.is_name(index) or tokens[index][:1].isdigit()


def postfix_start(tokens: Tokens, name: int) -> int:
    """From the last name of an expression such as `a.b(1)[2]->c`, its first token."""
    index = tokens.qualified_start(name)
    while tokens[index - 1] in (b".", b"->"):
        index -= 1
        while tokens[index - 1] in (b")", b"]") and tokens[index] != b"(":
            index = tokens.partner(index - 1)
        if tokens[index] == b"(" and tokens[index - 1] == b">":
            index = tokens.angle_partner(index - 1)
        if tokens.is_name(index - 1):
            index = tokens.qualified_start(index - 1)
    return index


def sum_start(tokens: Tokens, end: int) -> int:
    """The first token of the additive expression that stops short of `end`; `end` itself if there is none."""
    start = end
    while True:
        last = start - 1
        if tokens[last] in (b")", b"]") and tokens[tokens.partner(last) - 1] not in _CONDITIONS:
            start = tokens.partner(last)
        elif tokens[last] == b">" and tokens[tokens.angle_partner(last) - 1].endswith(b"_cast"):
            start = tokens.angle_partner(last)
        elif tokens[last] == b"&" and is_atom(tokens, last - 1):
            return start
        elif is_atom(tokens, last) or tokens[last] in _WITHIN_A_SUM:
            start = last
        else:
            return start


def unary_end(tokens: Tokens, first: int) -> int:
    """The last token of the operand that starts here, with its casts, subscripts and members."""
    index = first
    while tokens[index] in _PREFIXES or _is_cast(tokens, index):
        index = tokens.partner(index) + 1 if tokens[index] == b"(" else index + 1
    if tokens[index].endswith(b"_cast") and tokens[index + 1] == b"<":
        index = tokens.angle_partner(index + 1)
    elif tokens[index] == b"(":
        index = tokens.partner(index)
    while True:
        if tokens[index + 1] in (b"(", b"["):
            index = tokens.partner(index + 1)
        elif tokens[index + 1] in (b".", b"->", b"::"):
            index += 2
        else:
            return index + (tokens[index + 1] in (b"++", b"--"))


def _is_cast(tokens: Tokens, index: int) -> bool:
    if tokens[index] != b"(":
        return False
    closing = tokens.partner(index)
    return tokens[closing - 1] == b"*" or is_atom(tokens, closing + 1)
