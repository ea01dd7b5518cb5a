"""Finds structs that clang lays out differently on the two sides."""

from __future__ import annotations

import re

_WITH_LONG_DOUBLE = re.compile(
    r'^(%"?(?:struct|class|union)\.([^"=]+)"?) = type .*\b(?:x86_fp80|fp128)\b', re.MULTILINE
)


def layout_warnings(host_ir: str, device_ir: str, path: str) -> str:
    """On the device a `long double` takes 8 bytes, where nvcc leaves it the host's 16."""
    shared = (name for type, name in _WITH_LONG_DOUBLE.findall(host_ir) if f"\n{type} = type " in device_ir)
    warning = "has a long double, so host and device code lay it out differently"
    return "".join(f"{path}: warning: '{name}' {warning}\n" for name in shared)
