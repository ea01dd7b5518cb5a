"""`@hd.kernel`."""

from __future__ import annotations

import inspect
import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from types import FunctionType as PythonFunction
from typing import Any, overload

from heddle.compiler.python_kernels import Specialisation, built_kernel, kernel_key
from heddle.errors import CompileError, HeddleError, LaunchError, Location
from heddle.host.binding import Binding
from heddle.host.config import Extents, LaunchConfig
from heddle.host.context import Context
from heddle.host.faults import Checks
from heddle.host.launch import Launch, check_shape, choose_context
from heddle.host.launchable import Launchable, Shortcut
from heddle.host.modules import LoadedKernel, LoadedModule
from heddle.host.numbers import struct_code
from heddle.host.shortcuts import ShortcutWriter
from heddle.host.streams import Stream
from heddle.host.uses import check_overlaps
from heddle.language.annotations import Declared, function_annotations, names_in_annotations
from heddle.language.marks import Requirement
from heddle.language.scalars import POINTER
from heddle.language.source import remember_source
from heddle.language.types import FunctionType, Type, is_settled, leaves

_MOST_PARAMETER_BYTES = 4096
_LARGEST_CLUSTER = 8
_SMALL_INDICES: Mapping[Requirement, str] = {"small_indices": "a thread's index has 32 bits"}

_recordings: list[list[Kernel]] = []


@contextmanager
def recording() -> Iterator[list[Kernel]]:
    """Gathers the kernels that are defined meanwhile."""
    _recordings.append([])
    try:
        yield _recordings[-1]
    finally:
        _recordings.pop()


class Kernel(Launchable):
    """A Python function that is compiled for each set of argument types, and for each device, when first launched."""

    def __init__(
        self, function: Callable[..., None], scope: Mapping[str, Any], attributes: Mapping[str, str] | None = None
    ) -> None:
        if not isinstance(function, PythonFunction):
            raise HeddleError(f"`hd.kernel` takes a Python function, not {type(function).__name__}")
        super().__init__(function.__name__)
        code = function.__code__
        if code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
            where = Location(code.co_filename, code.co_firstlineno, 1)
            raise CompileError("a kernel cannot take `*` or `**` parameters", where, "take a tuple")
        remember_source(code)
        self.function = function
        self.__name__, self.__doc__, self.__module__ = function.__name__, function.__doc__, function.__module__
        self.specialisations: dict[str, Specialisation] = {}
        """All that it has been compiled for, by key."""
        self._scope = {name: scope[name] for name in names_in_annotations(function) if name in scope}
        self._attributes = tuple((attributes or {}).items())
        self._loaded: dict[tuple[Context, str], LoadedKernel] = {}
        self._writer = ShortcutWriter()
        for kernels in _recordings:
            kernels.append(self)

    def __repr__(self) -> str:
        return f"<kernel {self.function.__qualname__}>"

    def __reduce__(self) -> str:
        """By name, as a function is."""
        return self.function.__qualname__

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function, follow_wrapped=False)

    @cached_property
    def annotations(self) -> dict[str, Declared]:
        return function_annotations(self.function, self._scope)

    def compile(self, /, *arguments: object, **keywords: object) -> None:
        """Does now the work of the first launch with arguments of these types."""
        binding = Binding()
        specialisation, _ = self._specialise(binding, arguments, keywords)
        self._load(specialisation, choose_context(binding.uses, None))

    def as_annotated(self) -> Specialisation | None:
        """None if its annotations and defaults leave a type open."""
        binding, types = Binding(), list[Type]()
        for name, parameter in self.signature.parameters.items():
            hint: Any = self.annotations.get(name)
            if is_settled(hint):
                types.append(hint)
            elif parameter.default is not parameter.empty:
                types.append(binding.describe(name, parameter.default, hint))
            else:
                return None
        return Specialisation(self.describe(Binding()), tuple(types), self._attributes)

    def describe(self, binding: Binding) -> FunctionType:
        """`binding` gets what the kernel captures."""
        described = binding.describe_function(self.function, with_defaults=False)
        assert isinstance(described, FunctionType)
        return described._replace(annotations=tuple(self.annotations.items()))

    def _specialise(
        self, binding: Binding, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> tuple[Specialisation, dict[str, Any]]:
        try:
            bound = self.signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise LaunchError(f"`{self.name}({', '.join(self.signature.parameters)})`: {error}") from None
        bound.apply_defaults()
        function = self.describe(binding)
        binding.settle_generics(bound.arguments, self.annotations)
        types = tuple(
            binding.describe(name, value, self.annotations.get(name)) for name, value in bound.arguments.items()
        )
        return Specialisation(function, types, self._attributes), bound.arguments

    def _bind(
        self, config: LaunchConfig, stream: Stream | None, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> tuple[Launch, Callable[[], Shortcut | None]]:
        binding = Binding()
        specialisation, given = self._specialise(binding, arguments, keywords)
        context = choose_context(binding.uses, stream)
        check_overlaps(binding.uses)
        launch = Launch(self._load(specialisation, context), config, binding.values, binding.uses)
        check_shape(launch.kernel, config)
        described = list(zip(given.values(), specialisation.arguments, strict=True))
        captures = self.function, specialisation.function
        return launch, partial(self._writer.write, launch, described, len(arguments), captures)

    def _load(self, specialisation: Specialisation, context: Context) -> LoadedKernel:
        key = kernel_key(specialisation, context.build_options)
        if (context, key) not in self._loaded:
            scalars = [leaf for type in (specialisation.function, *specialisation.arguments) for leaf in leaves(type)]
            if sum(scalar.size for scalar in scalars) >= _MOST_PARAMETER_BYTES:
                raise LaunchError(
                    f"the arguments and captures of `{self.name}` take over {_MOST_PARAMETER_BYTES:,} bytes\n"
                    "note: pass a long tuple as an array"
                )
            built = built_kernel(specialisation, context.build_options, key)
            self.specialisations[key] = specialisation
            self._loaded[context, key] = LoadedModule(built.fat_binary, context).kernel(
                built.name,
                [*map(struct_code, (*scalars, POINTER))],
                Checks(self.name, key, built.faults),
                built.prints,
                {**built.requirements, **_SMALL_INDICES},
            )
        return self._loaded[context, key]


@overload
def kernel(function: Callable[..., None], /) -> Kernel: ...
@overload
def kernel(
    *, max_threads: int | None = None, min_blocks: int | None = None, cluster: Extents | None = None
) -> Callable[[Callable[..., None]], Kernel]: ...
def kernel(
    function: Callable[..., None] | None = None,
    /,
    *,
    max_threads: int | None = None,
    min_blocks: int | None = None,
    cluster: Extents | None = None,
) -> Kernel | Callable[[Callable[..., None]], Kernel]:
    """Makes a function a kernel. The options are those of CUDA's `__launch_bounds__` and `__cluster_dims__`."""
    attributes = {}
    for name, attribute, value in (("max_threads", "maxntid", max_threads), ("min_blocks", "minctasm", min_blocks)):
        if value is not None:
            if not isinstance(value, int) or not 1 <= value <= 1024:
                raise HeddleError(f"`{name}` must be a whole number from 1 to 1024, not {value!r}")
            attributes[f"nvvm.{attribute}"] = str(int(value))
    if cluster is not None:
        blocks = LaunchConfig(cluster, 1).grid
        if not 1 <= math.prod(blocks) <= _LARGEST_CLUSTER:
            raise HeddleError(f"a cluster has from 1 to {_LARGEST_CLUSTER} blocks, not {cluster}")
        attributes["nvvm.cluster_dim"] = ",".join(map(str, blocks))

    def decorate(function: Callable[..., None], depth: int = 1) -> Kernel:
        # Annotations that are strings may name the locals of the function that defines the kernel.
        return Kernel(function, sys._getframe(depth).f_locals, attributes)

    return decorate if function is None else decorate(function, 2)
