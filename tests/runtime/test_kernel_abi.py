"""The runtime's side of abi.h and of the fat binary, driven by modules written by hand."""

import math
from pathlib import Path

import pytest

from heddle.fatbin import (
    KERNEL_ABI_VERSION,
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
        ("newer_object", f"ABI version {KERNEL_ABI_VERSION + 1}, but this Heddle reads {KERNEL_ABI_VERSION}"),
        ("absent_symbols", "lost() is in the host code but not in the device code"),
    ],
)
def test_what_cannot_run_is_explained(run, name, message):
    assert message in run(name).stderr


@pytest.mark.parametrize("workers", [1, 2, 64])
def test_kernels_are_told_how_much_the_workers_caches_hold(run, workers):
    cache = Path("/sys/devices/system/cpu/cpu0/cache/index3")
    size, sharers = 1 << 20, 1
    if cache.exists():
        size = int((cache / "size").read_text().rstrip("K\n"))
        sharers = int((cache / "shared_cpu_map").read_text().replace(",", ""), 16).bit_count()
    told = int(run("cache_size", HEDDLE_THREADS=str(workers)).stdout.split()[0])
    assert told == max(16 << 10, min(size * math.ceil(workers / sharers), workers * 24 << 10))


def test_unknown_sections_are_skipped(run):
    sections = container.unpack(encode(FatBinary(KERNELS, (PtxImage(80, "unused"),))))
    result = run("launch_twice", container.pack([container.Section(b"NEXT", b"odd"), *sections]))
    assert result.stdout == "cudaSuccess\ncudaSuccess\npassed\n"


BAD = {
    "empty": b"",
    "foreign": b"\x7fELF" + GOOD[4:],
    "newer format": GOOD[:8] + container.words(2) + GOOD[12:],
    "newer ABI": container.pack([container.Section(b"KERN", container.words(KERNEL_ABI_VERSION + 1, 0))]),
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


@pytest.fixture
def run_on_fake_cards(run, fake_driver):
    """Runs with the given PTX on an sm_75 card and an sm_90 card."""

    def run_with(images, device=""):
        binary = encode(FatBinary(KERNELS, tuple(PtxImage(*image) for image in images.items())))
        return run("launch_on_each_device_twice", binary, LD_LIBRARY_PATH=fake_driver, HEDDLE_DEVICE=device)

    return run_with


def test_each_card_loads_once_the_newest_ptx_that_it_can_run(run_on_fake_cards):
    result = run_on_fake_cards({80: "new", 50: "old", 100: "too new"})
    assert result.stdout.splitlines() == [
        *("sm_75 loads old", "sm_75 launches", "sm_90 loads new", "sm_90 launches"),
        *("sm_75 launches", "sm_90 launches", "passed"),
    ]


def test_ptx_that_a_card_cannot_use_is_explained_once(run_on_fake_cards):
    result = run_on_fake_cards({80: "nonsense"})
    assert result.stdout.endswith("cudaErrorNoKernelImageForDevice\ncudaErrorInvalidPtx\npassed\n")
    assert result.stderr == (
        "heddle: this program was built for other cards than this one; rebuild it with -arch=sm_75\n"
        "heddle: NVIDIA's driver could not compile the PTX for sm_80:\nline 1: syntax error\n"
    )


def test_without_ptx_cards_are_passed_over_unless_they_are_asked_for(run_on_fake_cards):
    assert run_on_fake_cards({}).stdout == "passed\n"
    assert "rebuild it with cuda in HEDDLE_TARGETS" in run_on_fake_cards({}, "cuda").stderr
