"""The outside programs, each named with how to install it if it is missing."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from heddle.errors import HeddleError

_DEBIAN_PACKAGES = {"llvm-mca": "llvm"}


def require_tool(name: str) -> None:
    if not shutil.which(name):
        package = _DEBIAN_PACKAGES.get(name, name)
        raise HeddleError(f"this needs {name}, which is not on PATH\nnote: on Debian or Ubuntu: apt install {package}")


def run_in(folder: Path, *command: str | Path, environment: Mapping[str, str] | None = None) -> str:
    """Files are named from `folder`, since these tools' scripts cannot quote a path."""
    require_tool(str(command[0]))
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    done = subprocess.run(command, cwd=folder, env=environment, text=True, errors="replace", **pipes)  # type: ignore[call-overload]
    if done.returncode:
        raise HeddleError(f"{Path(command[0]).name} failed:\n{(done.stderr or done.stdout)[-2000:].rstrip()}")
    return str(done.stdout)
