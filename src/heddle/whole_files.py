"""Writes a file wholly or not at all."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from heddle.errors import HeddleError


def write_whole(path: str | os.PathLike[str], data: bytes) -> None:
    target = Path(os.path.realpath(path))
    draft = Path(f"{target}.{os.getpid()}")
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # A device or a pipe must not be replaced.
            Path(path).write_bytes(data)
        else:
            draft.write_bytes(data)
            draft.replace(target)
    except OSError as error:
        raise HeddleError(f"cannot write '{path}': {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
