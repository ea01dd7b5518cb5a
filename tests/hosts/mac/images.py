"""What dyld and the kernel would ask of a Mach-O image, read with LLVM's tools and not with Heddle's own reader."""

import hashlib
import re
import struct
from pathlib import Path

from support.programs import execute

from heddle.frontend.cuda.tools import zig

LIBSYSTEM, LIBCXX = "/usr/lib/libSystem.B.dylib", "/usr/lib/libc++.1.dylib"


def describe(image: Path, *options: str) -> str:
    return execute(["llvm-objdump", "--macho", *options, image]).stdout


def symbols(file: Path) -> dict[str, str]:
    """For each, such words as `weak external`, or `undefined external (from libSystem)`."""
    rows = re.findall(r"^\w*\s+\((\w+)\S* (.*?) ([_a-z]\S*_\S*|_\S+)( \(from .*)?$", _listing(file), re.MULTILINE)
    return {name: ("undefined " if place == "undefined" else "") + kind + source for place, kind, name, source in rows}


def _listing(file: Path) -> str:
    return execute(["llvm-nm", "-m", "--extern-only", file]).stdout


def libraries(image: Path) -> set[str]:
    """A library's own name is among them."""
    return set(re.findall(r"^\t(\S+)", describe(image, "--dylibs-used"), re.MULTILINE))


def check_loadable(image: Path, kind: str) -> None:
    commands = describe(image, "--private-headers")
    assert re.search(rf"MH_MAGIC_64 +ARM64 .* {kind} .*TWOLEVEL", commands)
    assert re.search(r"platform macos\n.*\n +minos 13\.0", commands)
    segments = re.findall(r"vmaddr (\w+)\n.*\n +fileoff (\d+)", commands)
    assert segments and all(int(address, 16) % 16384 == int(offset) % 16384 == 0 for address, offset in segments)
    _check_signature(image.read_bytes(), int(re.search(r"LC_CODE_SIGNATURE\n.*\n +dataoff (\d+)", commands)[1]))

    undefined = {name: kind for name, kind in symbols(image).items() if kind.startswith("undefined")}
    assert all("(from " in kind for kind in undefined.values())
    offered = set(re.findall(r"[\w$]+", (zig().parent / "lib/libc/darwin/libSystem.tbd").read_text()))
    assert {name for name, kind in undefined.items() if "libSystem" in kind} <= offered


def _check_signature(data: bytes, start: int) -> None:
    """Apple's processors run nothing unless each page before the signature has its hash in the code directory."""
    magic, _, _, slot, offset = struct.unpack_from(">5I", data, start)
    assert (magic, slot) == (0xFADE0CC0, 0)
    magic, hashes, count, limit, size, page_bits = struct.unpack_from(">I12xI8xIIB2xB", data, start + offset)
    assert (magic, limit, size) == (0xFADE0C02, start, 32)
    pages = [data[at : min(at + (1 << page_bits), limit)] for at in range(0, limit, 1 << page_bits)]
    assert data[start + offset + hashes :][: count * size] == b"".join(hashlib.sha256(page).digest() for page in pages)
