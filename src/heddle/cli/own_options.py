"""Picks a command's own options out from among nvcc's flags."""

from __future__ import annotations

from collections.abc import Container, Sequence

from heddle.errors import HeddleError


def take_options(
    arguments: Sequence[str], with_values: Container[str], switches: Container[str] = ()
) -> tuple[dict[str, list[str]], list[str]]:
    """The values of each that is given, and the other words. Whatever follows `--` is the program's."""
    options: dict[str, list[str]] = {}
    rest: list[str] = []
    words = iter(arguments)
    for word in words:
        name, has_value, value = word.partition("=")
        if word == "--":
            rest += [word, *words]
        elif word in switches:
            options[word] = []
        elif name not in with_values:
            rest.append(word)
        elif value := value if has_value else next(words, ""):
            options.setdefault(name, []).append(value)
        else:
            raise HeddleError(f"{name} needs a value")
    return options, rest
