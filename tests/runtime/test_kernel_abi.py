"""The runtime's side of abi.h and of the fat binary, driven by modules written by hand."""

import pytest

from heddle.fatbin import (
    FatBinary,
    FatBinaryError,
    KernelInfo,
    Parameter,
    PtxImage,
    container,
    decode,
    encode,
)

SOURCE = "handmade.cpp"
KERNELS = (KernelInfo("_Z6kernelPi", (Parameter(0, 8),)),)
GOOD = encode(FatBinary(KERNELS))


@pytest.fixture
def run(build, tmp_path):
    def run_case(name, binary=GOOD, **env):
        (tmp_path / "binary").write_bytes(binary)
        return build(SOURCE).run(name, env={"FAT_BINARY": tmp_path / "binary", **env})

    return run_case


@pytest.mark.parametrize("threads", ["1", "2", "5"])
def test_scheduling(run, case, threads):
    assert run(case, HEDDLE_THREADS=threads).stdout == "passed\n"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("deadlock", "kernel kernel(int*), in block [0,0,0], deadlocked"),
        ("another_processor", "built for x86-64-v9, but this processor is"),
        ("no_cpu_code", "rebuild it with cpu in HEDDLE_TARGETS"),
        ("newer_object", "kernel ABI version 2, but this Heddle reads 1"),
        ("absent_symbols", "lost() is in the host code but not in the device code"),
    ],
)
def test_what_cannot_run_is_explained(run, name, message):
    assert message in run(name).stderr


def test_unknown_sections_are_skipped(run):
    sections = container.unpack(encode(FatBinary(KERNELS, (PtxImage(80, "unused"),))))
    result = run("launch_twice", container.pack([container.Section(b"NEXT", b"odd"), *sections]))
    assert result.stdout == "cudaSuccess\ncudaSuccess\npassed\n"


BAD = {
    "empty": b"",
    "foreign": b"\x7fELF" + GOOD[4:],
    "newer format": GOOD[:8] + container.words(2) + GOOD[12:],
    "newer ABI": container.pack([container.Section(b"KERN", container.words(2, 0))]),
    "cut short": GOOD[:-9],
    "flipped bit": GOOD[:56] + bytes([GOOD[56] ^ 1]) + GOOD[57:],
    "lying count": container.pack([container.Section(b"KERN", container.words(1, 2**32 - 1))]),
    "no kernels": container.pack([]),
}


@pytest.mark.parametrize("binary", BAD.values(), ids=BAD)
def test_a_bad_fat_binary_is_explained_once_in_the_same_words_as_in_python(run, binary):
    with pytest.raises(FatBinaryError) as in_python:
        decode(binary)
    result = run("launch_twice", binary)
    assert result.stdout == "cudaErrorInvalidKernelImage\n" * 2 + "passed\n"
    assert result.stderr == f"heddle: {in_python.value}\n"
