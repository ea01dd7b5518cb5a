"""Reads a user's files as people save them, and writes a file wholly or not at all."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from heddle.errors import HeddleError

if TYPE_CHECKING:
    from numpy.typing import NDArray


def read_text(path: Path, most_mebibytes: int = 16) -> str:
    with path.open("rb") as file:
        data = file.read((most_mebibytes << 20) + 1)
    if len(data) > most_mebibytes << 20:
        raise HeddleError(f"'{path}' is larger than {most_mebibytes} MiB")
    if b"\0" in data:
        raise HeddleError(f"'{path}' is not text")
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def read_array(path: Path) -> NDArray[Any]:
    """A `.npy` file of real numbers. It is mapped, so that its size can be refused before it is read."""
    import numpy as np

    try:
        array = np.lib.format.open_memmap(path, "r")
    except OSError as error:
        raise HeddleError(f"cannot read '{path}': {error.strerror}") from None
    except (ValueError, EOFError) as error:
        raise HeddleError(f"'{path}' is not an array of NumPy's: {error}") from None
    if array.dtype.kind not in "fiub":
        raise HeddleError(f"'{path}' holds {array.dtype}, and not real numbers")
    return array


def write_whole(
    path: str | os.PathLike[str], data: bytes, mode: int | None = None, replaces_link: bool = False
) -> None:
    """It writes through a symbolic link, unless it `replaces_link`, as a compiler does."""
    write_whole_by(path, lambda file: file.write(data), mode, replaces_link)


def write_whole_by(
    path: str | os.PathLike[str],
    write: Callable[[BinaryIO], object],
    mode: int | None = None,
    replaces_link: bool = False,
) -> None:
    """The same, for data that is too large to copy."""
    target = Path(path if replaces_link else os.path.realpath(path))
    draft = target.parent / f".heddle-{os.getpid()}-{threading.get_ident()}"
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # A device or a pipe must not be replaced.
            with Path(path).open("wb") as file:
                write(file)
        else:
            with draft.open("wb") as file:
                write(file)
            if mode is not None:
                draft.chmod(mode)
            draft.replace(target)
    except OSError as error:
        raise HeddleError(f"cannot write '{path}': {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
