"""Respells habits that can be told from their tokens alone, and that are never valid to clang."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from heddle.frontend.cuda.tokens import Edit, Tokens

# `%%` is matched so as to be kept. One letter before a digit or a name is an operand's modifier.
_PERCENT = re.compile(rb"%%|%(?=[A-Za-z_](?![0-9\[]))")


def habit_edits(tokens: Tokens) -> Iterator[Edit]:
    for index in range(len(tokens)):
        if habit := _HABITS.get(tokens[index]):
            yield from habit(tokens, index)


def _inline_ptx(tokens: Tokens, keyword: int) -> Iterator[Edit]:
    """`asm("mov.u32 %0, %laneid;" : "=r"(a) "=r"(b))`: a register needs `%%`, and operands a comma between them."""
    opening = tokens.next_of(keyword, b"(", b";")
    if opening is None or tokens[opening] != b"(":
        return
    for index in range(opening, tokens.next_of(opening, b":", b"::") or opening):
        if tokens[index].endswith(b'"') and (doubled := _PERCENT.sub(b"%%", tokens[index])) != tokens[index]:
            yield tokens.replace(index, doubled)
    for index in range(opening + 3, tokens.partner(opening)):
        follows_operand = tokens[index - 1] == b")" and tokens[tokens.partner(index - 1) - 1].endswith(b'"')
        if follows_operand and tokens[index].endswith(b'"') and tokens[index + 1] == b"(":
            yield tokens.prefix(index, b",")


def _launch(tokens: Tokens, first: int) -> Iterator[Edit]:
    """`kernel<< <{2, 2}, {8, 8}>> >()`: the brackets have no spaces, and each list is a `dim3`."""
    last = first
    if tokens[first] == b"<":
        last += 2
        if (tokens[first + 1], tokens[last]) != (b"<", b"<") or tokens[first - 1] == b"operator":
            return
        yield tokens.replace(first, b"<<<", last)
    for index in tokens.after(last):
        if tokens[index] in (b";", b">>>"):
            return
        if [tokens[index + ahead] for ahead in range(4)] == [b">", b">", b">", b"("]:
            yield tokens.replace(index, b">>>", index + 2)
            return
        if tokens[index] == b"{" and (index == last + 1 or tokens[index - 1] == b","):
            yield tokens.prefix(index, b"dim3")


def _untyped_main(tokens: Tokens, name: int) -> Iterator[Edit]:
    """`main() { ... }`."""
    is_definition = tokens[name + 1] == b"(" and tokens[tokens.partner(name + 1) + 1] == b"{"
    if is_definition and tokens.statement_start(name) == name:
        yield tokens.prefix(name, b"int ")


def _late_specifier(tokens: Tokens, specifier: int) -> Iterator[Edit]:
    """`float* __noinline__ f()`: these two stand before the type."""
    if tokens[specifier - 1] in (b"*", b"&"):
        start = tokens.statement_start(specifier)
        if tokens[start] == b"template" and tokens[start + 1] == b"<":
            start = tokens.angle_partner(start + 1) + 1
        elif tokens[start + 1].startswith(b'"'):  # extern "C"
            start += 2
        yield tokens.replace(start, tokens[specifier] + b" " + tokens.text(start, specifier - 1), specifier)


_HABITS: dict[bytes, Callable[[Tokens, int], Iterator[Edit]]] = {
    **dict.fromkeys((b"asm", b"__asm", b"__asm__"), _inline_ptx),
    **dict.fromkeys((b"<<<", b"<"), _launch),
    **dict.fromkeys((b"__noinline__", b"__managed__"), _late_specifier),
    b"main": _untyped_main,
}
