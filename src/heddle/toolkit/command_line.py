"""Reads an nvcc command line.

Each flag has the forms `-short VALUE`, `-short=VALUE`, `--long VALUE` and `--long=VALUE`, and the value of a
one-letter flag may also follow it directly.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from heddle.compiler.options import DeviceOptions
from heddle.errors import HeddleError
from heddle.toolkit.architectures import settle
from heddle.toolkit.flags import FLAGS, Flag
from heddle.toolkit.invocation import Invocation

_SPELLINGS = {f"-{flag.short}": flag for flag in FLAGS} | {f"--{flag.long}": flag for flag in FLAGS}

# `-m` and `-t` take only a number directly, or they would swallow `-march=native`.
_JOINED = re.compile(r"(-[IDULlOo])(.+)|(-[mt])(\d+)", re.DOTALL)

# A comma does not end an item after a backslash, in quotes or in brackets.
_LIST_ITEM = re.compile(r'(?:\\,|"[^"]*"|\([^()]*\)|[^,])+')

_WORD = re.compile(r"""(?:[^ \t\r\n'"\\]++|\\.|'[^']*+'?|"(?:[^"\\]++|\\.)*+"?)++""", re.DOTALL)

_DEEPEST_OPTIONS_FILE, _MOST_MEBIBYTES = 32, 4
_MOST_WORDS, _LONGEST_WORD = 100_000, 100_000


def parse(arguments: Sequence[str], defaults: DeviceOptions) -> Invocation:
    if any("\0" in argument for argument in arguments):
        raise HeddleError("an argument cannot hold a NUL character")
    invocation = Invocation(defaults)
    unknown = []
    remaining = _expanded(arguments, (), count())
    for argument in remaining:
        if argument == "-" or not argument.startswith("-"):
            if argument:  # Makefiles pass empty variables in quotes.
                invocation.inputs.append(argument)
        elif match := _match(argument):
            _apply(invocation, *match, remaining)
        else:
            unknown.append(argument)
    if unknown and not invocation.forward_unknown:
        raise HeddleError(f"unknown flag '{unknown[0]}'\nnote: {_advice(unknown[0])}")
    invocation.host_flags += unknown
    _claim_preprocessor_flags(invocation)
    if invocation.architectures:
        invocation.architectures = settle(invocation.architectures)
        number, specific = max(invocation.architectures)
        invocation.device = replace(invocation.device, architecture=number, specific=specific)
    return invocation


def _expanded(arguments: Sequence[str], open_files: tuple[Path, ...], words: Iterator[int]) -> Iterator[str]:
    """With the words of each response file in place of its name."""
    remaining = iter(arguments)
    for argument in remaining:
        if next(words) == _MOST_WORDS:
            raise HeddleError(f"a command line may have {_MOST_WORDS:,} words, with its options files")
        name, _, value = argument.partition("=")
        if name in ("-optf", "--options-file"):
            if not (value := value or next(remaining, "")):
                raise HeddleError(f"{name} needs a value: {name} FILE,...")
            files = _split_list(value)
        elif argument.startswith("@") and (os.path.exists(argument[1:]) or not os.path.exists(argument)):
            files = [argument[1:]]
        else:
            yield argument
            continue
        for file in files:
            if (path := Path(os.path.realpath(file))) in open_files:
                raise HeddleError(f"the options file '{file}' includes itself")
            if len(open_files) == _DEEPEST_OPTIONS_FILE:
                raise HeddleError(f"the options file '{file}' is nested more than {_DEEPEST_OPTIONS_FILE} deep")
            yield from _expanded(_read_options(file), (*open_files, path), words)


def _read_options(file: str) -> list[str]:
    try:
        with open(file, "rb") as opened:
            data = opened.read((_MOST_MEBIBYTES << 20) + 1)
    except OSError as error:
        raise HeddleError(f"cannot read the options file '{file}': {error.strerror}") from None
    if len(data) > _MOST_MEBIBYTES << 20:
        raise HeddleError(f"the options file '{file}' is larger than {_MOST_MEBIBYTES} MiB")
    if "\0" in (text := os.fsdecode(data.removeprefix(b"\xef\xbb\xbf"))):
        raise HeddleError(f"the options file '{file}' is not text in UTF-8")
    return split_words(re.sub(r"\\\r?\n", "", text), f"the options file '{file}'")


def split_words(text: str, origin: str) -> list[str]:
    if any(len(word) > _LONGEST_WORD for word in _WORD.findall(text)):  # shlex takes quadratic time over one.
        raise HeddleError(f"a word of {origin} is longer than {_LONGEST_WORD:,} characters")
    try:
        return shlex.split(text)
    except ValueError:
        raise HeddleError(f"unbalanced quotes in {origin}") from None


def _match(argument: str) -> tuple[str, Flag, str | None] | None:
    name, equals, value = argument.partition("=")
    if name in _SPELLINGS:
        return name, _SPELLINGS[name], value if equals else None
    if joined := _JOINED.fullmatch(argument):
        name, value = (group for group in joined.groups() if group)
        return name, _SPELLINGS[name], value
    return None


def _apply(invocation: Invocation, name: str, flag: Flag, value: str | None, rest: Iterator[str]) -> None:
    if flag.value is None:
        if value is not None:
            raise HeddleError(f"{name} takes no value")
        values = [""]
    elif not (value := next(rest, None) if value is None else value):
        if value is None or not flag.value.endswith(",..."):
            raise HeddleError(f"{name} needs a value: {name} {flag.value}")
        values = []
    else:
        values = _split_list(value) if flag.value.endswith(",...") else [value]
    try:
        for item in values:
            flag.action(invocation, item)
    except HeddleError as error:
        raise HeddleError(f"{name}: {error}") from None


def _split_list(text: str) -> list[str]:
    if text.startswith(("-Wl,", "-Wp,", "-Wa,")) or os.path.exists(text):
        return [text]
    return [item.replace("\\,", ",") for item in _LIST_ITEM.findall(text)]


def _claim_preprocessor_flags(invocation: Invocation) -> None:
    """Under nvcc the host compiler preprocesses device code too, so these flags reach both sides."""
    paths = {
        "-I": invocation.include_folders,
        "-isystem": invocation.system_include_folders,
        "-iquote": invocation.quote_include_folders,
        "-idirafter": invocation.late_include_folders,
        "-include": invocation.pre_includes,
        "-imacros": invocation.pre_includes,
        "-L": invocation.library_folders,
        "-l": invocation.libraries,
    }
    flags, invocation.host_flags = (word for flag in invocation.host_flags for word in _unwrapped(flag)), []
    for flag in flags:
        prefix = next((prefix for prefix in ("-D", "-U", *paths) if flag.startswith(prefix)), None)
        if flag in ("-MD", "-MMD", "-MP", "-MF", "-MT"):
            _apply(invocation, flag, _SPELLINGS[flag], None, flags)
        elif prefix in paths:
            paths[prefix].append(flag.removeprefix(prefix) or next(flags, ""))
        elif prefix:
            invocation.macros.append(flag if flag != prefix else flag + next(flags, ""))
        elif flag.startswith("-std=") and "++" in flag:
            invocation.standard = flag.removeprefix("-std=")
        else:
            invocation.host_flags.append(flag)


def _unwrapped(flag: str) -> list[str]:
    """Distributions give their macros as `-Wp,-D_GLIBCXX_ASSERTIONS`."""
    return flag.split(",")[1:] if re.fullmatch(r"-Wp(,-[DUI][^,]+)+", flag) else [flag]


def _advice(argument: str) -> str:
    from difflib import get_close_matches

    close = get_close_matches(argument.partition("=")[0], _SPELLINGS, n=1, cutoff=0.85)
    if close and not argument.startswith(("-f", "-m", "-W")):  # These are far likelier to be gcc's.
        return f"did you mean '{close[0]}'?"
    return f"to give it to the host compiler, write -Xcompiler {argument}"
