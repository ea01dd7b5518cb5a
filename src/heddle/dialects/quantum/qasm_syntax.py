"""OpenQASM's text as the reference parser's statements, with each error at its line."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from contextlib import redirect_stderr
from typing import Any

import openqasm3

from heddle.errors import CompileError, Location

_COMMENT = re.compile(r"//.*|/\*(?s:.*?)(?:\*/|\Z)")
_NEW_KEYWORDS = (
    "angle array bit bool box break cal case complex const continue ctrl def default defcal delay duration else end "
    "extern false float for gphase in input int inv let mutable negctrl output pow qubit readonly return stretch "
    "switch true uint void while"
).split()


def statements(text: str, file: str) -> Sequence[Any]:
    text = text.removeprefix("\ufeff")
    if not (code := _COMMENT.sub("", text).strip()):
        return []
    if version := re.match(r"OPENQASM\s+(\d+)", code):
        if version[1] not in ("2", "3"):
            raise CompileError(f"OpenQASM {version[1]} is not supported: only 2 and 3 are", Location(file, 1))
        text = _as_version_3(text, file) if version[1] == "2" else text
    with redirect_stderr(complaints := io.StringIO()):  # ANTLR says there what it could not read.
        try:
            return list(openqasm3.parse(text, ignore_version=True).statements)
        except RecursionError:
            raise CompileError("an expression is nested too deeply", Location(file, 1)) from None
        except (openqasm3.parser.QASM3ParsingError, ValueError) as error:
            failure = error
    if found := re.search(r"(?:L|line )(\d+):C?(\d+):? (.*)", f"{failure}\n{complaints.getvalue()}"):
        cause = re.sub("no viable alternative at input (.*)", r"\1 is no statement; is a `;` missing?", found[3][:200])
        raise CompileError(cause, Location(file, int(found[1]), int(found[2]) + 1))
    if token := getattr(failure.__cause__ and failure.__cause__.args[0], "offendingToken", None):
        raise CompileError(f"'{token.text[:80]}' was not expected", Location(file, token.line, token.column + 1))
    raise CompileError(str(failure), Location(file, 1))


def _as_version_3(text: str, file: str) -> str:
    """Version 2 writes a power with `^`, and has names that are now keywords."""

    def word(match: re.Match[str]) -> str:
        if match[0] == "opaque":
            line = text.count("\n", 0, match.start()) + 1
            raise CompileError("an opaque gate is not supported, since it has no matrix", Location(file, line))
        return "**" if match[0] == "^" else f"_{match[0]}" if match[0] in _NEW_KEYWORDS else match[0]

    return re.sub(rf'{_COMMENT.pattern}|".*?"|\w+|\^', word, text)
