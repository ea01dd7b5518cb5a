"""Finds the syntax tree of a function, and the names that it binds."""

from __future__ import annotations

import ast
import dis
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType

from heddle.errors import CompileError, Location
from heddle.language.source import file_lines

Definition = ast.FunctionDef | ast.Lambda
_PLACELESS = ("RESUME", "RETURN_VALUE", "RETURN_GENERATOR", "COPY_FREE_VARS", "MAKE_CELL")


def definition_of(code: CodeType) -> Definition:
    place = Location(code.co_filename, code.co_firstlineno, 1)
    if not (text := "".join(file_lines(code))):
        remedy = "define it in a file or a notebook cell, not by `exec` or at the plain `>>>` prompt"
        raise CompileError(f"the source of `{code.co_name}` cannot be found", place, remedy)
    found = [node for node in _definitions(text).get(code.co_firstlineno, ()) if _may_be(node, code)]
    if not found:
        raise CompileError(f"the source of `{code.co_name}` has changed since it was loaded", place, "load it again")
    node = found[-1]  # Of nested lambdas, the innermost that holds all the code.
    if isinstance(node, ast.AsyncFunctionDef):
        raise CompileError(
            "a kernel cannot be, or call, an async function", locate(node, code.co_filename), "use `def`"
        )
    return node


def locate(node: ast.expr | ast.stmt, file: str) -> Location:
    return Location(file, node.lineno, node.col_offset + 1)


def parameters_of(node: Definition | ast.AsyncFunctionDef) -> list[ast.arg]:
    """In the order of a code object's variables."""
    given = node.args
    return [*given.posonlyargs, *given.args, *given.kwonlyargs, *filter(None, (given.vararg, given.kwarg))]


@lru_cache(maxsize=1024)
def local_names(node: Definition) -> frozenset[str]:
    body = node.body if isinstance(node, ast.FunctionDef) else [node.body]
    return frozenset([*(arg.arg for arg in parameters_of(node)), *(name for part in body for name in _bound(part))])


def _bound(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif isinstance(node, ast.FunctionDef):
        yield node.name
    elif not isinstance(node, ast.Lambda | ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from _bound(child)


@lru_cache(maxsize=64)
def _definitions(text: str) -> dict[int, list[Definition | ast.AsyncFunctionDef]]:
    """By first line, outer ones first."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Python gave them when it loaded the file.
            tree = ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError):
        return {}
    found: dict[int, list[Definition | ast.AsyncFunctionDef]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            found.setdefault(first, []).append(node)
    return found


def _may_be(node: Definition | ast.AsyncFunctionDef, code: CodeType) -> bool:
    names = tuple(arg.arg for arg in parameters_of(node))
    if getattr(node, "name", "<lambda>") != code.co_name or names != code.co_varnames[: len(names)]:
        return False
    if not isinstance(node, ast.Lambda):
        return True
    start = node.body.lineno, node.body.col_offset
    end = node.body.end_lineno or 0, node.body.end_col_offset or 0
    places = (instr.positions for instr in dis.get_instructions(code) if instr.opname not in _PLACELESS)
    return all(
        start <= (place.lineno or 0, place.col_offset or 0) and (place.end_lineno or 0, place.end_col_offset) <= end
        for place in places
        if place and place.end_col_offset
    )
