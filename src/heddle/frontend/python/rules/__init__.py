"""The functions that are not inlined from Python. Each rule takes the context, then the call's arguments as values."""

from __future__ import annotations

from collections.abc import Callable

from heddle.frontend.python.rules import hardware, mathematics, standard, storage, structs
from heddle.frontend.python.values import Value

RULES: dict[object, Callable[..., Value]] = {
    **standard.RULES,
    **mathematics.RULES,
    **structs.RULES,
    **storage.RULES,
    **hardware.RULES,
}
