"""Fat binaries survive a round trip, and bad ones are refused in words."""

import contextlib
import re

import pytest

from heddle import fatbin
from heddle.fatbin import (
    CpuImage,
    FatBinary,
    FatBinaryError,
    KernelInfo,
    Parameter,
    PtxImage,
    container,
    decode,
    encode,
)
from heddle.paths import RUNTIME

BINARY = FatBinary(
    (KernelInfo("_Z4axpyfPf", (Parameter(0, 4), Parameter(8, 8)), 256), KernelInfo("größe", ())),
    (PtxImage(50, ".target sm_50\n"), PtxImage(90, ".target sm_90\n")),
)


@pytest.mark.parametrize("binary", [BINARY, FatBinary(), FatBinary(cpu=CpuImage("neon", b"\x7fELF\0"))])
def test_round_trip(binary):
    assert decode(encode(binary)) == binary


ONE_KERNEL = FatBinary((KernelInfo("k", (Parameter(8, 4),), 64),))


def stored(abi_version, checksum):
    return bytes.fromhex(
        "484544444c454642 01000000 01000000 4800000000000000"
        f"4b45524e {checksum} 1e00000000000000"
        f"{abi_version:02x}000000 01000000 01000000 6b00 40000000 01000000 08000000 04000000 0000"
    )


def test_the_layout_is_as_documented():
    assert encode(ONE_KERNEL) == stored(4, "8bfdf2f2")


def test_what_users_keep_of_an_earlier_kernel_abi_still_opens():
    assert decode(stored(3, "b354d047")) == ONE_KERNEL


def test_unknown_sections_and_trailing_bytes_are_skipped():
    sections = [container.Section(b"NEXT", b"odd"), *container.unpack(encode(BINARY))]
    assert decode(container.pack(sections) + b"padding") == BINARY


def test_every_truncation_is_refused():
    data = encode(BINARY)
    for length in range(len(data)):
        with pytest.raises(FatBinaryError, match="rebuild it"):
            decode(data[:length])


def test_no_damaged_byte_changes_a_kernel_or_its_code():
    data = encode(BINARY)
    for position, byte in enumerate(data):
        with contextlib.suppress(FatBinaryError):
            result = decode(data[:position] + bytes([byte ^ 0x41]) + data[position + 1 :])
            assert result.kernels == BINARY.kernels
            assert set(result.ptx) <= set(BINARY.ptx)


def test_a_newer_format_asks_for_an_upgrade():
    data = encode(BINARY)
    with pytest.raises(FatBinaryError, match="format version 7, but this Heddle reads 1; upgrade Heddle"):
        decode(data[:8] + container.words(7) + data[12:])


def test_the_runtime_has_the_same_kernel_abi_version():
    (version,) = re.findall(r"HEDDLE_ABI_VERSION = (\d+)", (RUNTIME / "abi.h").read_text())
    assert int(version) == fatbin.KERNEL_ABI_VERSION
