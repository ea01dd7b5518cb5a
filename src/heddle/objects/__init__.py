"""Object files and archives, in Linux's format and in macOS's."""

from __future__ import annotations

from heddle.objects import elf, mach_o
from heddle.objects.contents import Contents


def read_object(data: bytes) -> Contents | None:
    """None if it is not a relocatable object. Damage raises `struct.error`, `ValueError` or `IndexError`."""
    return next((format.read(data) for format in (elf, mach_o) if format.is_object(data)), None)
