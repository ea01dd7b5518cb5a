"""`heddle new`."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from heddle.errors import HeddleError

_TEMPLATE = Path(__file__).with_name("template")


def new_project(folder: str) -> None:
    if os.path.lexists(folder) and (not os.path.isdir(folder) or os.listdir(folder)):
        raise HeddleError(f"'{folder}' exists, and is not an empty folder")
    os.makedirs(folder, exist_ok=True)
    for file in _TEMPLATE.glob("*.in"):
        shutil.copyfile(file, Path(folder, file.stem))
