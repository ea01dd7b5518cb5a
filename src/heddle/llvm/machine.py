"""LLVM's optimiser and code generators, by way of llvmlite."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

from llvmlite import binding

from heddle.errors import InternalError
from heddle.processes import result_of

_LARGE_TEXT = 100_000
_Result = TypeVar("_Result")


@cache
def _initialise() -> None:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    binding.initialize_native_asmparser()
    # It would print a warning for each `#pragma unroll` that is not carried out, which nvcc passes over.
    set_options({"opt-disable": "transform-warning"})
    # Below this many blocks, one pass starts a function over after each change, which takes quadratic time.
    set_options({"cgpp-huge-func": 200})


def set_options(options: Mapping[str, object]) -> None:
    """Sets LLVM's command-line options, which hold for the whole process."""
    for name, value in options.items():
        binding.set_option("heddle", f"-{name}={str(value).lower()}")


def host_cpu_name() -> str:
    return str(binding.get_host_cpu_name())


@dataclass(frozen=True)
class Machine:
    triple: str
    cpu: str
    features: str = ""
    level: int = 3


@cache
def _target_machine(machine: Machine) -> Any:
    _initialise()
    return binding.Target.from_triple(machine.triple).create_target_machine(
        machine.cpu, machine.features, opt=machine.level, reloc="pic", codemodel="small"
    )


def _wait_for(call: Callable[[], _Result]) -> _Result:
    """Python handles no signal while it is inside LLVM, which may be for minutes. So another thread goes in."""
    job: Future[_Result] = Future()

    def run() -> None:
        try:
            job.set_result(call())
        except Exception as error:
            job.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return result_of(job)


class LlvmModule:
    def __init__(self, text: str, machine: Machine) -> None:
        self._machine = _target_machine(machine)
        self._level = machine.level
        self._is_large = len(text) > _LARGE_TEXT
        self._context = binding.create_context()
        self._module = self._parse(text)
        self._module.triple = machine.triple
        self._module.data_layout = str(self._machine.target_data)

    def _parse(self, text: str) -> Any:
        try:
            return binding.parse_assembly(text, self._context)
        except RuntimeError as error:
            raise InternalError(str(error)) from None

    def _run(self, call: Callable[..., _Result], *arguments: object) -> _Result:
        return _wait_for(partial(call, self._module, *arguments)) if self._is_large else call(self._module, *arguments)

    def __str__(self) -> str:
        return str(self._module)

    def verify(self) -> None:
        try:
            self._module.verify()
        except RuntimeError as error:
            raise InternalError(str(error)) from None

    def link(self, text: str) -> None:
        self._module.link_in(self._parse(text))

    def optimise(self, inlining_threshold: int = 250, peels: bool = False) -> None:
        """LLVM's standard pipeline, less its vectorisers. The default thresholds are its own."""
        # llvmlite's tuning options have a threshold too, which has no effect.
        set_options({"inline-threshold": inlining_threshold, "inlinecold-threshold": 45})
        # A peeled last round has its own copy of a vote or barrier, where a lane cannot meet those that go on.
        set_options({"unroll-peel-max-count": 7 if peels else 0})
        tuning = binding.create_pipeline_tuning_options(self._level)
        tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_interleaving = False
        tuning.loop_unrolling = True
        builder = binding.create_pass_builder(self._machine, tuning)
        self._run(builder.getModulePassManager().run, builder)

    def inline_marked(self) -> None:
        """Only what is `alwaysinline`, and nothing else changes."""
        builder = binding.create_pass_builder(self._machine, binding.create_pipeline_tuning_options(self._level))
        passes = binding.create_new_module_pass_manager()
        passes.add_always_inliner_pass()
        self._run(passes.run, builder)

    def assembly(self) -> str:
        return str(self._run(self._machine.emit_assembly))

    def object(self) -> bytes:
        return bytes(self._run(self._machine.emit_object))
