"""What the checker needs of a Python program: the lines at which it allocates and copies."""

from __future__ import annotations

import atexit
import ctypes
import os
import sys
from types import FrameType

from heddle.paths import PACKAGE

_OWN_FOLDERS = (str(PACKAGE), os.path.dirname(os.__file__) + os.sep + "contextlib")


def is_checking() -> bool:
    return os.environ.get("HEDDLE_CHECK") == "1"


def _locate(text: int, size: int) -> None:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename.startswith(_OWN_FOLDERS):
        frame = frame.f_back
    if frame:
        place = os.fsencode(f"{frame.f_lineno} {frame.f_code.co_filename}")[: size - 1] + b"\0"
        ctypes.memmove(text, place, len(place))


_LOCATOR = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_uint64)(_locate)


def introduce(runtime: ctypes.CDLL) -> None:
    embed = runtime["__heddle_check_embed"]
    embed(_LOCATOR)
    atexit.register(embed, None)  # The runtime outlives the interpreter.
