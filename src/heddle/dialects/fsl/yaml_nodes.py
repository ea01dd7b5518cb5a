"""YAML's nodes as the values that a description wants, with each error at its line.

Scalars are read as text and then converted, so `1e-6` is a number and `off` is a name.
"""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from typing import Any, NamedTuple

import yaml

from heddle.errors import CompileError, Location, unknown_name

LARGEST_FLOAT = 3.4e38


class Node(NamedTuple):
    raw: Any
    file: str

    @classmethod
    def parse(cls, text: str, file: str) -> Node:
        try:
            raw = yaml.compose(text, yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            cause, line = ", ".join(filter(None, (error.context, error.problem))), error.problem_mark.line
            if re.search(r"""\{.*:\s*[^"',]*\w\[""", text.split("\n")[min(line, text.count("\n"))][:1000]):
                cause += "\nnote: between { and }, a value with brackets needs quotes"
            raise CompileError(cause, _location(file, error.problem_mark)) from None
        except yaml.reader.ReaderError as error:
            raise CompileError(error.reason, Location(file, text.count("\n", 0, error.position) + 1)) from None
        except RecursionError:
            raise CompileError("this is nested too deeply", Location(file, 1)) from None
        if raw is None:
            raise CompileError("the file is empty", Location(file, 1))
        return cls(raw, file)

    def error(self, message: str) -> CompileError:
        return CompileError(message, _location(self.file, self.raw.start_mark))

    @property
    def is_list(self) -> bool:
        return isinstance(self.raw, yaml.SequenceNode)

    @property
    def _is_empty(self) -> bool:
        return self.raw.value in ("", "~", "null")

    def pairs(self, known: Collection[str] | None = None) -> dict[str, tuple[Node, Node]]:
        """Each key's node and its value's."""
        if not isinstance(self.raw, yaml.MappingNode) and not self._is_empty:
            raise self.error("expected keys with values")
        found: dict[str, tuple[Node, Node]] = {}
        for pair in () if self._is_empty else self.raw.value:
            key, value = (Node(each, self.file) for each in pair)
            if known is not None and key.text() not in known:
                raise key.error(unknown_name("key", key.text(), known))
            if key.text() in found:
                raise key.error(f"the key '{key.text()}' is given twice")
            found[key.text()] = key, value
        return found

    def fields(self, known: Collection[str]) -> dict[str, Node]:
        return {name: value for name, (_, value) in self.pairs(known).items()}

    def items(self) -> list[Node]:
        if not self.is_list and not self._is_empty:
            raise self.error("expected a list")
        return [Node(each, self.file) for each in self.raw.value] if self.is_list else []

    def text(self) -> str:
        if not isinstance(self.raw, yaml.ScalarNode):
            raise self.error("expected a single value")
        return str(self.raw.value)

    def number(self, text: str | None = None) -> float:
        """Its own, or one that is part of it."""
        try:
            number = float(text := self.text() if text is None else text)
        except ValueError:
            number = math.nan
        if not abs(number) <= LARGEST_FLOAT:
            raise self.error(f"'{str(text)[:80]}' is not a finite number of 32 bits")
        return number

    def integer(self, name: str, lowest: int, highest: int) -> int:
        if (number := self.number()) % 1 or not lowest <= number <= highest:
            raise self.error(f"{name} must be an integer from {lowest} to {highest}")
        return int(number)


def _location(file: str, mark: Any) -> Location:
    return Location(file, mark.line + 1, mark.column + 1)
