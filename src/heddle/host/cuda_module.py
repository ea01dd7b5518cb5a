"""`hd.compile_cuda`: CUDA C++ kernels, launched like Python ones."""

from __future__ import annotations

import ctypes
import dataclasses
import os
import struct
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from heddle.compiler.cuda_text import CudaText, ParsedText, built_text, parsed_text
from heddle.compiler.options import DeviceOptions
from heddle.errors import HeddleError, LaunchError
from heddle.frontend.cuda.kernel_types import KernelSignature, ParameterType
from heddle.host import dtypes
from heddle.host.buffer import DeviceBuffer
from heddle.host.config import LaunchConfig
from heddle.host.context import Context
from heddle.host.dtypes import BY_NAME, element_name
from heddle.host.faults import Checks
from heddle.host.launch import Launch, check_shape, choose_context
from heddle.host.launchable import Launchable, Shortcut
from heddle.host.modules import LoadedKernel, LoadedModule
from heddle.host.numbers import checked_number, struct_code
from heddle.host.shortcuts import ShortcutWriter
from heddle.host.streams import Stream
from heddle.host.uses import Use, array_named, check_memory, check_overlaps
from heddle.language.scalars import U8, Scalar
from heddle.language.types import Opaque, SliceType, Type

_STANDARDS = ("c++11", "c++14", "c++17", "c++20")


def compile_cuda(
    source: str,
    *,
    macros: Mapping[str, object] | None = None,
    include_folders: Iterable[str | os.PathLike[str]] = (),
    standard: str = "c++17",
    fmad: bool = True,
) -> CudaModule:
    """The `__global__` functions of the source, as attributes. Host code in it is checked, but never runs."""
    if not isinstance(source, str):
        raise HeddleError(f"`compile_cuda` takes the text of a program, not {type(source).__name__}")
    if standard not in _STANDARDS:
        raise HeddleError(f"there is no standard {standard!r}; choose from {', '.join(_STANDARDS)}")
    folders = [include_folders] if isinstance(include_folders, str | os.PathLike) else include_folders
    defined = tuple(
        f"-D{name}={int(value) if isinstance(value, bool) else value}" for name, value in (macros or {}).items()
    )
    return CudaModule(CudaText(source, defined, tuple(map(os.path.abspath, folders)), standard), fmad)


class CudaModule:
    """`module.name`, or `module["space::name<float>"]`, is a kernel."""

    def __init__(self, text: CudaText, fmad: bool) -> None:
        self._text, self._fmad = text, fmad
        self._loaded: dict[Context, LoadedModule] = {}
        parsed = self._parsed(Context.current())
        if parsed.warnings.strip():
            warnings.warn(parsed.warnings.rstrip(), stacklevel=3)
        names = [signature.name for signature in parsed.kernels]
        self.kernels = {
            signature.name if names.count(signature.name) == 1 else signature.symbol: CudaKernel(self, signature)
            for signature in parsed.kernels
        }
        """Overloads go by their mangled names."""
        self.on(Context.current())

    def __getitem__(self, name: str) -> CudaKernel:
        if name not in self.kernels:
            note = "\nnote: a template needs an explicit instantiation in the source" * ("<" in name)
            raise NoSuchKernelError(
                f"there is no kernel `{name}`; the module has {', '.join(self.kernels) or 'none'}{note}"
            )
        return self.kernels[name]

    def __getattr__(self, name: str) -> CudaKernel:
        if name.startswith("__") or name == "kernels":
            raise AttributeError(name)
        return self[name]

    def variable(self, name: str, dtype: Any, context: Context | None = None) -> DeviceBuffer:
        """A `__device__` or `__constant__` variable, as a buffer of rank 1."""
        module = self.on(context or Context.current())
        try:
            address, size = module.variable(name)
        except HeddleError:
            raise HeddleError(f"the module has no variable `{name}` that a kernel uses") from None
        return DeviceBuffer.over(module, address, size, dtype, module.context)

    def on(self, context: Context) -> LoadedModule:
        if context not in self._loaded:
            module = LoadedModule(built_text(self._parsed(context), self._options(context)), context)
            self._loaded.setdefault(context, module)
        return self._loaded[context]

    def _options(self, context: Context) -> DeviceOptions:
        return replace(context.build_options, contract=self._fmad)

    def _parsed(self, context: Context) -> ParsedText:
        return parsed_text(self._text, self._options(context))


class NoSuchKernelError(HeddleError, AttributeError):
    pass


class CudaKernel(Launchable):
    """Types are checked, and overlap where the source says `__restrict__`. Bounds and races are not."""

    def __init__(self, module: CudaModule, signature: KernelSignature) -> None:
        super().__init__(signature.name)
        self._module, self._signature = module, signature
        self._loaded: dict[Context, LoadedKernel] = {}
        self._writer = ShortcutWriter()

    def __repr__(self) -> str:
        return f"<CUDA kernel {self.name}>"

    def _bind(
        self, config: LaunchConfig, stream: Stream | None, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> tuple[Launch, Callable[[], Shortcut | None]]:
        parameters = self._signature.parameters
        later = [parameter.name for parameter in parameters[len(arguments) :]]
        if len(arguments) > len(parameters) or set(keywords) != set(later):
            names = ", ".join(parameter.name for parameter in parameters)
            raise LaunchError(f"`{self.name}({names})` takes {len(parameters)} arguments, each once")
        given, uses = [*arguments, *map(keywords.get, later)], list[Use]()
        bound = [
            _argument(parameter, value, slot, uses)
            for slot, (parameter, value) in enumerate(zip(parameters, given, strict=True))
        ]
        context = choose_context(uses, stream)
        check_overlaps(uses)
        launch = Launch(self._load(context), config, [value for value, _ in bound], uses)
        check_shape(launch.kernel, config)
        if any(isinstance(type, Opaque) for _, type in bound):
            return launch, lambda: None
        described = [(value, type) for value, (_, type) in zip(given, bound, strict=True)]
        return launch, partial(self._writer.write, launch, described, len(arguments))

    def _load(self, context: Context) -> LoadedKernel:
        if context not in self._loaded:
            signature, module = self._signature, self._module.on(context)
            if signature.symbol not in module.kernels:
                raise LaunchError(f"`{self.name}` is not compiled for the architecture of {context}")
            sizes = [parameter.size for parameter in module.kernels[signature.symbol].parameters]
            codes = [_code(parameter, size) for parameter, size in zip(signature.parameters, sizes, strict=True)]
            self._loaded[context] = module.kernel(signature.symbol, codes, Checks(self.name), signature.prints)
        return self._loaded[context]


def _code(parameter: ParameterType, size: int) -> str:
    if parameter.is_pointer:
        return "Q"
    return struct_code(BY_NAME[parameter.scalar]) if parameter.scalar and not parameter.is_vector else f"{size}s"


def _argument(parameter: ParameterType, value: Any, slot: int, uses: list[Use]) -> tuple[object, Type]:
    """What is packed, and its type, which is opaque if a shortcut cannot pack it."""
    scalar = BY_NAME.get(parameter.scalar)
    if parameter.is_pointer:
        if value is None:
            return 0, Opaque("is null")
        uses.append(_pointer(parameter, scalar, value, slot))
        element = uses[-1].view.element
        return uses[-1].view.address, SliceType(
            element, "raw", 0
        ) if element is scalar and not parameter.is_vector else Opaque("")
    if scalar and not parameter.is_vector:
        return checked_number(parameter.name, value, scalar), scalar
    return _struct_bytes(parameter, scalar, value), Opaque("is a struct")


def _pointer(parameter: ParameterType, scalar: Scalar | None, value: object, slot: int) -> Use:
    name, spelling = parameter.name, parameter.spelling
    if not (view := array_named(name, value)):
        raise LaunchError(f"`{name}` points to {spelling}, so it takes an array or None, not {type(value).__name__}")
    if scalar:
        is_right = view.element is scalar or (spelling == "char" and view.element is U8)
    else:
        is_right = spelling == "void" or (isinstance(view.element, np.dtype) and view.itemsize == parameter.size)
    if not is_right:
        wanted = scalar.numpy if scalar else f"a structured dtype of {parameter.size} bytes"
        raise LaunchError(
            f"`{name}` points to {spelling}, but holds {element_name(view.element)}\n"
            f"note: nothing is converted silently; make it with {wanted}"
        )
    use = Use(name, view, slot, writes=not parameter.is_const, is_raw=not parameter.is_restrict)
    check_memory(use, min(parameter.size & -parameter.size, 16) if scalar else 1)
    return use


def _struct_bytes(parameter: ParameterType, scalar: Scalar | None, value: Any) -> bytes:
    if scalar and isinstance(value, tuple | list):
        numbers = [checked_number(f"{parameter.name}[{n}]", item, scalar) for n, item in enumerate(value)]
        data = struct.pack(f"<{len(numbers)}{struct_code(scalar)}", *numbers)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        data = np.array(dataclasses.astuple(value), dtypes.dtype(type(value))).tobytes()
    elif isinstance(value, np.void | bytes | ctypes.Structure):
        data = bytes(memoryview(value))  # type: ignore[arg-type]
    else:
        forms = "a tuple" if scalar else "a dataclass, a NumPy record, a ctypes structure or bytes"
        raise LaunchError(
            f"`{parameter.name}` is {parameter.spelling}, so it takes {forms}, not {type(value).__name__}"
        )
    if len(data) != parameter.size:
        raise LaunchError(f"`{parameter.name}` is {parameter.spelling}, of {parameter.size} bytes, not of {len(data)}")
    return data
