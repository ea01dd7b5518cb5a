"""What one nvcc command line asks for."""

from __future__ import annotations

from dataclasses import dataclass, field

from heddle.compiler.options import DeviceOptions


@dataclass
class Invocation:
    device: DeviceOptions
    inputs: list[str] = field(default_factory=list)
    output: str | None = None
    language: str | None = None
    """`-x`: the language of every source, whatever its suffix."""

    compile_only: bool = False
    shared: bool = False
    show_help: bool = False
    show_version: bool = False
    verbose: bool = False
    forward_unknown: bool = False

    macros: list[str] = field(default_factory=list)
    """`-DNAME=VALUE` and `-UNAME`, in order."""
    feature_macros: list[str] = field(default_factory=list)
    """The macros by which other flags show themselves to CUDA sources."""
    include_folders: list[str] = field(default_factory=list)
    system_include_folders: list[str] = field(default_factory=list)
    pre_includes: list[str] = field(default_factory=list)
    standard: str | None = None
    architectures: list[int] = field(default_factory=list)
    warning_flags: list[str] = field(default_factory=list)

    host_compiler: str | None = None
    host_flags: list[str] = field(default_factory=list)
    """For compiling host code and for linking."""

    library_folders: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    linker_flags: list[str] = field(default_factory=list)
    link_runtime: bool = True
