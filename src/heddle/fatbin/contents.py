"""What a fat binary holds, and how each kind of section is written and read."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from heddle.fatbin.container import Cursor, FatBinaryError, Section, pack, text, unpack, words
from heddle.fatbin.plans import Plan, read_plan, write_plan
from heddle.fatbin.recoveries import Recovery, read_recovery, write_recovery
from heddle.fatbin.shaders import ShaderImage, read_shaders, write_shaders

# How a launch hands its arguments to a kernel. HEDDLE_ABI_VERSION in native/runtime/abi.h is the same number.
KERNEL_ABI_VERSION = 4

_KERNELS = b"KERN"
_PTX = b"PTX "
_CPU = b"CPU "
_PLAN = b"PLAN"
_RECOVERY = b"RECV"
_LIBRARY = b"LIBR"
_SHADERS = b"SHDR"
_ARCHITECTURE = b"ARCH"


@dataclass(frozen=True)
class Parameter:
    """Where one argument lies in the kernel's packed parameter buffer, in bytes."""

    offset: int
    size: int


@dataclass(frozen=True)
class KernelInfo:
    name: str
    parameters: tuple[Parameter, ...]
    max_threads: int = 0  # from __launch_bounds__; 0 if there is no bound


@dataclass(frozen=True)
class PtxImage:
    architecture: int  # 80 for sm_80
    text: str


@dataclass(frozen=True)
class CpuImage:
    """CPU kernels for a module that is loaded at run time. Linked programs have theirs as ordinary symbols."""

    level: str  # as in HeddleModule.cpu_level
    shared_object: bytes


@dataclass(frozen=True)
class FatBinary:
    kernels: tuple[KernelInfo, ...] = ()
    ptx: tuple[PtxImage, ...] = ()
    cpu: CpuImage | None = None
    plans: tuple[Plan, ...] = ()
    recoveries: tuple[Recovery, ...] = ()
    libraries: tuple[tuple[str, bytes], ...] = ()
    """The fat binaries of the recovered kernels' GEMMs, by name."""
    shaders: tuple[ShaderImage, ...] = ()
    architecture: int = 0
    """What the CPU code and the shaders were compiled as: 80 for sm_80, or 0 if that is not known."""


def lay_out_parameters(sizes_and_alignments: Iterable[tuple[int, int]]) -> list[Parameter]:
    """Packs a kernel's parameters as a C struct would."""
    parameters, end = [], 0
    for size, alignment in sizes_and_alignments:
        parameters.append(Parameter(end + -end % alignment, size))
        end = parameters[-1].offset + size
    return parameters


def encode(binary: FatBinary) -> bytes:
    table = words(KERNEL_ABI_VERSION, len(binary.kernels)) + b"".join(map(_write_kernel, binary.kernels))
    images = (Section(_PTX, words(image.architecture) + text(image.text)) for image in binary.ptx)
    sections = [Section(_KERNELS, table), *images, *(Section(_PLAN, write_plan(plan)) for plan in binary.plans)]
    if cpu := binary.cpu:
        sections.append(Section(_CPU, text(cpu.level) + words(len(cpu.shared_object)) + cpu.shared_object))
    sections += (Section(_RECOVERY, write_recovery(recovery)) for recovery in binary.recoveries)
    sections += (Section(_LIBRARY, text(name) + words(len(data)) + data) for name, data in binary.libraries)
    sections += (Section(_SHADERS, write_shaders(image)) for image in binary.shaders)
    if binary.architecture:
        sections.append(Section(_ARCHITECTURE, words(binary.architecture)))
    return pack(sections)


def decode(data: bytes) -> FatBinary:
    """Sections of unknown kinds are skipped. Raises FatBinaryError for damaged or newer input."""
    kernels: tuple[KernelInfo, ...] | None = None
    architecture = 0
    ptx, cpu, plans, recoveries, libraries, shaders = [], None, [], [], [], []
    for tag, payload in unpack(data):
        cursor = Cursor(payload)
        if tag == _KERNELS:
            if (version := cursor.word()) > KERNEL_ABI_VERSION:
                raise FatBinaryError.newer("kernel ABI", version, KERNEL_ABI_VERSION)
            kernels = tuple(_read_kernel(cursor) for _ in range(cursor.word()))
        elif tag == _ARCHITECTURE:
            architecture = cursor.word()
        elif tag == _PTX:
            ptx.append(PtxImage(cursor.word(), cursor.text()))
        elif tag == _CPU:
            cpu = CpuImage(cursor.text(), cursor.take(cursor.word()))
        elif tag == _PLAN:
            plans.append(read_plan(cursor))
        elif tag == _RECOVERY:
            recoveries.append(read_recovery(cursor))
        elif tag == _LIBRARY:
            libraries.append((cursor.text(), cursor.take(cursor.word())))
        elif tag == _SHADERS:
            shaders.append(read_shaders(cursor))
    if kernels is None:
        raise FatBinaryError.damaged("it has no table of kernels")
    return FatBinary(
        kernels, tuple(ptx), cpu, tuple(plans), tuple(recoveries), tuple(libraries), tuple(shaders), architecture
    )


def _write_kernel(kernel: KernelInfo) -> bytes:
    parameters = b"".join(words(parameter.offset, parameter.size) for parameter in kernel.parameters)
    return text(kernel.name) + words(kernel.max_threads, len(kernel.parameters)) + parameters


def _read_kernel(cursor: Cursor) -> KernelInfo:
    name, max_threads, count = cursor.text(), cursor.word(), cursor.word()
    return KernelInfo(name, tuple(Parameter(cursor.word(), cursor.word()) for _ in range(count)), max_threads)
