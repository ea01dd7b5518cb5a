"""Statements as a tree of text."""

from __future__ import annotations

from collections.abc import Collection, Iterator


class Statement:
    """Lines of fixed text around bodies, which are lists of statements.

    Whatever keeps a kernel well defined (a label, a loop's bound, the barriers round a write) is fixed
    text of the statement that needs it, so the two can only be deleted together.
    """

    def __init__(self, *parts: str | Body) -> None:
        self.parts = parts

    @property
    def bodies(self) -> list[Body]:
        return [part for part in self.parts if isinstance(part, list)]


Body = list[Statement]


def walk(body: Body, without: Collection[Statement] = ()) -> Iterator[Statement]:
    """Every statement, each before those inside it."""
    for statement in body:
        if statement not in without:
            yield statement
            for inner in statement.bodies:
                yield from walk(inner, without)


def lines(body: Body, without: Collection[Statement] = ()) -> Iterator[str]:
    for statement in body:
        if statement not in without:
            for part in statement.parts:
                yield from [part] if isinstance(part, str) else lines(part, without)


def indent(code: list[str]) -> str:
    depth, text = 0, ""
    for line in filter(None, code):
        depth -= line.startswith("}")
        text += f"{'  ' * depth}{line}\n"
        depth += line.endswith("{")
    return text
