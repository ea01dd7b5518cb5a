"""Runs programs that were built for AArch64 Linux under QEMU.

As a plugin, this turns every program that a test builds with the `cuda` fixture into one: `pytest -p hosts.emulated`.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import pytest
from support import programs

ARM = {"HEDDLE_HOST": "aarch64-linux"}
QEMU = ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")
APPLES_PAGES = {"QEMU_PAGESIZE": "16384"}

# These measure the emulator, or give the program to a Python for x86-64.
_NOT_EMULATED = (
    "test_a_host_fault_goes_where_it_went_before[host_fault-",
    "test_lifetime[memory_is_the_allocations_and_little_more]",
    "test_workers_follow_affinity",
    "test_two_libraries_share_a_runtime_in_a_program_that_has_none",
)


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    items[:] = [item for item in items if not item.name.startswith(_NOT_EMULATED)]


def pytest_configure() -> None:
    build, execute = programs.Cuda.build, programs.execute

    def build_for_arm(*arguments: object, env: programs.Environment | None = None, **options: object) -> object:
        return build(*arguments, env={**(env or {}), **ARM, "HEDDLE_CPU": "neon"}, **options)

    def emulate(command: Sequence[str | Path], **options: object) -> programs.Result:
        return execute([*QEMU, *command] if _is_for_arm(Path(command[0])) else command, **options)

    patch = pytest.MonkeyPatch()
    patch.setattr(programs.Cuda, "build", build_for_arm)
    patch.setattr(programs, "execute", emulate)


def _is_for_arm(program: Path) -> bool:
    machine_field, aarch64 = slice(18, 20), b"\xb7\0"
    return program.is_absolute() and program.is_file() and program.read_bytes()[machine_field] == aarch64
