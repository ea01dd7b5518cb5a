"""What one nvcc command line asks for."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import Literal

from heddle.compiler.options import DeviceOptions
from heddle.toolkit.architectures import Architecture


class Phase(IntEnum):
    """Where a build stops. Of several, the earliest counts."""

    DEPENDENCIES = auto()
    PREPROCESS = auto()
    PTX = auto()
    CUBIN = auto()
    FATBIN = auto()
    COMPILE = auto()
    ARCHIVE = auto()
    LINK = auto()


@dataclass
class RuleOptions:
    """The `-M` flags."""

    while_compiling: bool = False
    system_headers: bool = True
    phony_targets: bool = False
    file: str | None = None
    target: str | None = None


@dataclass
class Invocation:
    device: DeviceOptions
    inputs: list[str] = field(default_factory=list)
    output: str | None = None
    output_folder: str = ""
    language: str | None = None
    """`-x`: the language of every source, whatever its suffix."""

    phase: Phase = Phase.LINK
    relocatable: bool = False
    device_link_only: bool = False
    implied_device_link: bool = True
    rules: RuleOptions = field(default_factory=RuleOptions)
    run: bool = False
    run_arguments: list[str] = field(default_factory=list)
    dry_run: bool = False
    shared: bool = False
    show_help: bool = False
    show_version: bool = False
    list_architectures: str | None = None
    """The prefix to list them with."""
    verbose: bool = False
    forward_unknown: bool = False

    macros: list[str] = field(default_factory=list)
    """`-DNAME=VALUE` and `-UNAME`, in order."""
    feature_macros: list[str] = field(default_factory=list)
    """The macros by which other flags show themselves to CUDA sources."""
    include_folders: list[str] = field(default_factory=list)
    system_include_folders: list[str] = field(default_factory=list)
    quote_include_folders: list[str] = field(default_factory=list)
    late_include_folders: list[str] = field(default_factory=list)
    pre_includes: list[str] = field(default_factory=list)
    standard: str | None = None
    architectures: list[Architecture] = field(default_factory=list)
    warning_flags: list[str] = field(default_factory=list)

    host_compiler: str | None = None
    host_flags: list[str] = field(default_factory=list)
    """For compiling host code and for linking."""

    library_folders: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    linker_flags: list[str] = field(default_factory=list)
    runtime: Literal["static", "shared", "none"] = "static"
