"""Optional packages."""

from __future__ import annotations

from importlib.util import find_spec

from heddle.errors import HeddleError


def require_extra(extra: str, *packages: str) -> None:
    if missing := [package for package in packages if not find_spec(package)]:
        raise HeddleError(
            f"this needs {' and '.join(missing)}\nnote: in Heddle's folder, run: pip install '.[{extra}]'"
        )
