"""Calls: functions are inlined, and the rest go to their rules."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from inspect import Parameter
from typing import Any, TypeVar

from heddle.frontend.python import statements
from heddle.frontend.python.attributes import member
from heddle.frontend.python.context import Context, Frame
from heddle.frontend.python.conversions import conform, convert
from heddle.frontend.python.expressions import evaluate
from heddle.frontend.python.merging import follow, merge
from heddle.frontend.python.outside import builtin_closure
from heddle.frontend.python.rules import RULES, layouts, structs
from heddle.frontend.python.scopes import usable
from heddle.frontend.python.syntax import Definition, local_names
from heddle.frontend.python.values import (
    Closure,
    Group,
    Method,
    Number,
    Static,
    Value,
    View,
    describe,
    map_numbers,
    numbers_in,
    static,
)
from heddle.frontend.python.variables import describe_variable
from heddle.language.annotations import Declared, OrNone, declared, field_names
from heddle.language.captures import is_of_layouts
from heddle.language.marks import Builtin, builtin_of, runs_when_compiling
from heddle.language.scalars import Scalar
from heddle.language.types import SliceType, StructType
from heddle.layout import Layout, LayoutError, Swizzle, Swizzled

_MAX_DEPTH = 32
_UNPREFIXED = ("marks", "memory", "numerics", "primitives")
_signature = cache(inspect.signature)


def call(context: Context, function: Value, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
    match function:
        case Closure():
            return inline(context, function, _bind(context, function, arguments, keywords))
        case Method(Closure() as closure, receiver):
            return call(context, closure, [receiver, *arguments], keywords)
        case Method(rule, receiver) if callable(rule):
            return _apply(context, rule, "this method", [receiver, *arguments], keywords)
        case Group() if method := member(context, function.cls, "__call__", function):
            return call(context, method, arguments, keywords)
        case Static(Scalar() as scalar) if len(arguments) <= 1 and not keywords:
            return convert(context, arguments[0] if arguments else Static(0), scalar)
        case Static(known) if builtin := builtin_of(known):
            return _call_builtin(context, function, builtin, arguments, keywords)
        case Static(known) if callable(known) and known in RULES:
            return _apply(context, RULES[known], describe(function), arguments, keywords)
        case Static(Layout() | Swizzle() | Swizzled() as layout) if not keywords:
            return layouts.apply(context, layout, arguments)
        case Static(known) if callable(known) and is_of_layouts(known):
            return _call_now(context, known, arguments, keywords)
        case Static(type() as cls) if isinstance(named := declared(cls), Scalar):
            return call(context, Static(named), arguments, keywords)
        case Static(type() as cls) if field_names(cls):
            return structs.construct(context, cls, arguments, keywords)
        case Static(known) if (
            known is str or runs_when_compiling(known) or isinstance(getattr(known, "__self__", None), str)
        ):
            return _call_now(context, known, arguments, keywords)
    remedy = "a kernel can call Python functions, those of `heddle`, and most of `math` and of the builtins for numbers"
    raise context.error(f"{describe(function)} cannot be called so in a kernel", remedy)


def _apply(
    context: Context, rule: Callable[..., Value], name: str, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    try:
        _signature(rule).bind(context, *arguments, **keywords)
    except TypeError as error:
        raise context.error(f"{name} cannot take these arguments", str(error)) from None
    return rule(context, *arguments, **keywords)


def _call_now(context: Context, function: Any, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
    """A method of a string, as for a template of PTX."""

    def known(value: Value) -> object:
        if isinstance(value, Static):
            return value.value
        return tuple(map(known, structs.as_tuple(context, value).items))

    if runs_when_compiling(function) or is_of_layouts(function):
        if any(numbers_in(Group((*arguments, *keywords.values())))):
            raise context.error("this call's arguments must be known when compiling", "use literals or `hd.const`")
        try:
            result = function(*map(known, arguments), **{name: known(value) for name, value in keywords.items()})
        except (TypeError, ValueError, LayoutError) as error:
            remedy = "docs/layouts.md has the rules" if is_of_layouts(function) else "the PTX manual lists the forms"
            raise context.error(str(error), remedy) from None
        return static(tuple(result) if isinstance(result, tuple) else result)
    with suppress(TypeError, ValueError, LookupError, AttributeError):
        if all(not isinstance(value, Number) for value in (*arguments, *keywords.values())):
            return static(function(*map(known, arguments), **{name: known(value) for name, value in keywords.items()}))
    raise context.error("strings are made when compiling, and this call cannot be", "use constants, or an f-string")


def _call_builtin(
    context: Context, function: Static, builtin: Builtin, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    module = builtin.body.__module__.rpartition(".")[2]
    name = f"`{f'{module}.' * (module not in _UNPREFIXED)}{builtin.body.__name__}`"
    if builtin.unsafe:
        context.need_unsafe(name)
    if builtin.together is not None and context.level > builtin.together and not context.frame.is_unsafe:
        message = f"{name} must be reached by the whole {builtin.together.name.lower()}, and threads may part before it"
        raise context.error(message, "move it out of the branch or loop, and let idle threads give a neutral value")
    context.require(builtin.requires, f"{name} is called")
    if function.value in RULES:
        return _apply(context, RULES[function.value], name, arguments, keywords)
    # If a reduction's first sum fused with the caller's product, its lanes would disagree.
    may_fuse, context.may_fuse = context.may_fuse, context.may_fuse and builtin.together is None
    try:
        result = call(context, builtin_closure(builtin.body), arguments, keywords)
    finally:
        context.may_fuse = may_fuse
    level = builtin.result
    return result if level is None else map_numbers(result, lambda number: replace(number, level=level))


@cache
def _signature_of(node: Definition) -> inspect.Signature:
    given = node.args
    first_default = len(given.posonlyargs) + len(given.args) - len(given.defaults)
    parameters = [
        Parameter(
            arg.arg,
            Parameter.POSITIONAL_ONLY if arg in given.posonlyargs else Parameter.POSITIONAL_OR_KEYWORD,
            default=None if at >= first_default else Parameter.empty,
        )
        for at, arg in enumerate([*given.posonlyargs, *given.args])
    ]
    parameters += [Parameter(given.vararg.arg, Parameter.VAR_POSITIONAL)] if given.vararg else []
    for arg, default in zip(given.kwonlyargs, given.kw_defaults, strict=True):
        parameters.append(Parameter(arg.arg, Parameter.KEYWORD_ONLY, default=None if default else Parameter.empty))
    return inspect.Signature(parameters)


def _bind(
    context: Context, function: Closure, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> dict[str, Value]:
    try:
        bound = dict(_signature_of(function.node).bind(*arguments, **keywords).arguments)
    except TypeError as error:
        raise context.error(f"`{function.name}` cannot take these arguments", str(error)) from None
    if rest := function.node.args.vararg:
        bound[rest.arg] = Group(bound.get(rest.arg, ()))
    return bound


def inline(context: Context, function: Closure, arguments: Mapping[str, Value]) -> Value:
    if len(context.frames) > _MAX_DEPTH:
        raise context.error(f"calls nest over {_MAX_DEPTH} deep; kernels cannot recurse", "use a loop")
    frame = Frame(function, local_names(function.node), {}, function.is_unsafe)
    given = {**function.defaults, **arguments}
    for name, value in given.items():
        _infer(function.annotations.get(name), value, frame.type_arguments)
    hints = {name: _substitute(hint, frame.type_arguments) for name, hint in function.annotations.items()}
    for name, value in given.items():
        what = f"the parameter `{name}` of `{function.name}`"
        is_rest = function.node.args.vararg and name == function.node.args.vararg.arg
        frame.variables[name] = value if is_rest else conform(context, value, hints.get(name), what)
    frame.declared["return"] = hints.get("return")

    def body() -> Value:
        node = function.node
        return evaluate(context, node.body) if isinstance(node, ast.Lambda) else statements.run(context, node.body)

    level, guard = context.level, context.guard
    context.frames.append(frame)
    try:
        for name, value in frame.variables.items():
            describe_variable(context, name, value)
        edges = follow(context, body) + frame.returns
        result = merge(context, edges if frame.is_captured else [edge._replace(variables={}) for edge in edges])
    finally:
        context.frames.pop()
    context.level, context.guard = level, guard
    return usable(context, result, f"{function.name}(...)")


def _infer(hint: object, value: Value, found: dict[TypeVar, Value]) -> None:
    match hint, value:
        case OrNone(inner), _:
            _infer(inner, value, found)
        case TypeVar() as variable, Number(type=scalar, is_plain=False, owner=None):
            found.setdefault(variable, Static(scalar))
        case SliceType(element=TypeVar() as variable), View(element=element):
            found.setdefault(variable, Static(element if isinstance(element, Scalar) else element.cls))
        case StructType(fields=fields), Group(items):
            for field, item in zip(fields, items, strict=False):
                _infer(field, item, found)


def _substitute(hint: Declared, found: Mapping[TypeVar, Value]) -> Declared:
    bound = found.get(hint) if isinstance(hint, TypeVar) else None
    return bound.value if isinstance(bound, Static) and isinstance(bound.value, Scalar) else hint
