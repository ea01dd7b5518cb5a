"""The runtime's own declarations of Vulkan agree with Khronos's header."""

import re
from collections.abc import Iterator
from pathlib import Path

from heddle.compiler.runtime_library import compile_command
from heddle.frontend.cuda.tools import host_toolchain
from heddle.paths import RUNTIME
from heddle.processes import run_tool

OURS = (RUNTIME / "vulkan" / "api.h").read_text()
THEIRS = Path("/usr/include/vulkan/vulkan_core.h").read_text()


def is_newer_than_header(name: str) -> bool:
    """Debian 12's header predates two extensions."""
    return name not in THEIRS and bool(re.search("Reconvergence|CooperativeMatrix|COMPONENT_TYPE|SCOPE", name))


def structure_claims() -> Iterator[str]:
    for name, body in re.findall(r"^struct (\w+) \{(.*?)^\};", OURS, re.MULTILINE | re.DOTALL):
        if is_newer_than_header(name):
            continue
        yield f"sizeof({name}) == sizeof(Vk{name}) && alignof({name}) == alignof(Vk{name})"
        if "HEDDLE_CHAINED" in body:
            words = re.findall(r"[A-Z][a-z]+|[A-Z]+(?![a-z])|\d", name)
            yield f"{name}{{}}.sType == VK_STRUCTURE_TYPE_{'_'.join(words).upper()}"
        for member in re.findall(r"\b(?!unused)(\w+)(?:\[\d+\])?[,;]", body):
            yield f"offsetof({name}, {member}) == offsetof(Vk{name}, {member})"
            yield f"sizeof({name}::{member}) == sizeof(Vk{name}::{member})"


def constant_claims() -> Iterator[str]:
    for name in re.findall(r"^  ([A-Z_\d]+) = ", OURS, re.MULTILINE):
        if not is_newer_than_header(name):
            yield f"int64_t({name}) == int64_t(VK_{name})"


def function_claims() -> Iterator[str]:
    for name in re.findall(r"^  X\([\w*]+, (\w+)", OURS, re.MULTILINE):
        if not is_newer_than_header(name):
            yield f"are_called_alike(decltype({name}){{}}, PFN_vk{name}{{}})"


def test_sizes_offsets_numbers_and_signatures_match(tmp_path):
    groups = [list(claims()) for claims in (structure_claims, constant_claims, function_claims)]
    assert all(len(group) >= 40 for group in groups)
    (tmp_path / "claims.h").write_text("".join(f"static_assert({claim});\n" for group in groups for claim in group))
    source = Path(__file__).parent / "programs" / "declarations.cpp"
    run_tool([*compile_command(host_toolchain()), "-fsyntax-only", f"-I{tmp_path}", source])
