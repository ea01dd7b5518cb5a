"""A pretended Mac: `heddle` takes the steps that it would there, with doubles of Apple's tools and SDK."""

import os
import shlex
import sys
from pathlib import Path

import pytest
from support.programs import execute

from heddle.compiler import cache
from heddle.frontend.cuda.tools import zig

MAC = Path(__file__).with_name("mac")


def _install_apple_tools(folder: Path) -> None:
    bundled, home = zig().with_name("lib"), folder.with_name(folder.name.partition(".")[0])
    headers = folder / "MacOSX.sdk/usr/include"
    for source, place in [("libcxx/include", headers / "c++/v1"), ("libc/include/any-darwin-any", headers)]:
        place.mkdir(parents=True, exist_ok=True)
        for item in (bundled / source).iterdir():
            (place / item.name).symlink_to(item)
    (headers / "c++/v1/cxxabi.h").symlink_to(bundled / "libcxxabi/include/cxxabi.h")
    (headers / "c++/v1/__cxxabi_config.h").symlink_to(bundled / "libcxxabi/include/__cxxabi_config.h")
    (headers / "c++/v1/__config").rename(headers / "c++/v1/__bundled_config")
    (headers / "c++/v1/__config").write_bytes((MAC / "libcxx_config.h").read_bytes())
    compiler = shlex.join([sys.executable, str(MAC / "apple_compiler.py"), str(home / "MacOSX.sdk")])
    for name, command in {
        "c++": f'HEDDLE_HOST=aarch64-macos exec {compiler} "$@"',
        "xcode-select": f"echo {shlex.quote(str(home))}",
    }.items():
        (folder / name).write_text(f"#!/bin/sh\n{command}\n")
        (folder / name).chmod(0o755)


@pytest.fixture
def on_a_mac(tmp_path):
    """Like the `heddle` fixture. The SDK is kept in the cache, since precompiled headers go by its path."""
    key = cache.digest(sys.executable, __file__, Path(__file__).read_bytes(), (MAC / "libcxx_config.h").read_bytes())
    path = f"{cache.entry('apple-tools', key, _install_apple_tools)}:{os.environ['PATH']}"

    def run(*arguments, check=True):
        command = [sys.executable, MAC / "heddle_there.py", *arguments]
        return execute(command, cwd=tmp_path, env={"PATH": path, "HEDDLE_VERIFY": ""}, check=check)

    return run
