"""nvcc's flags, as one table that feeds the parser and `--help`.

A flag is honoured, or accepted because it cannot change a program's results, or refused by name.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from heddle.errors import HeddleError
from heddle.toolkit.architectures import parse_architecture, parse_generate_code
from heddle.toolkit.invocation import Invocation, Phase

Action = Callable[[Invocation, str], object]

_RESULTS = {
    "fmad?": "-fmad",
    "ftz": "-ftz",
    "prec[-_]div": "-prec-div",
    "prec[-_]sqrt": "-prec-sqrt",
    "unsigned_chars": "-Xcompiler -funsigned-char",
}


class Flag(NamedTuple):
    short: str
    long: str
    value: str | None
    """What the help calls its value, if it takes one. With `,...` at the end, a list with commas."""
    action: Action
    help: str = ""


def _store(field: str, constant: object = None) -> Action:
    return lambda invocation, value: setattr(invocation, field, value if constant is None else constant)


def _append(field: str, template: str = "{}") -> Action:
    return lambda invocation, value: getattr(invocation, field).append(template.format(value))


def _extend(field: str, convert: Callable[[str], list[Any]]) -> Action:
    return lambda invocation, value: getattr(invocation, field).extend(convert(value))


def _device(**changes: Any) -> Action:
    return lambda invocation, _: setattr(invocation, "device", replace(invocation.device, **changes))


def _stop_at(phase: Phase) -> Action:
    return lambda invocation, _: setattr(invocation, "phase", min(invocation.phase, phase))


def _rules(field: str, constant: object = None) -> Action:
    return lambda invocation, value: setattr(invocation.rules, field, value if constant is None else constant)


def _feature(macro: str) -> Action:
    return _append("feature_macros", f"-D{macro}")


def _all(*actions: Action) -> Action:
    return lambda invocation, value: [action(invocation, value) for action in actions]


def _choose(actions: dict[str, Action]) -> Action:
    def choose(invocation: Invocation, value: str) -> None:
        if value not in actions:
            raise HeddleError(f"unknown value '{value}'; choose from {', '.join(actions)}")
        actions[value](invocation, value)

    return choose


def _one_of(values: str, action: Action) -> Action:
    return _choose(dict.fromkeys(values.split(), action))


def _switch(field: str) -> Action:
    return _choose({"true": _device(**{field: True}), "false": _device(**{field: False})})


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        raise HeddleError(f"unbalanced quotes in {text}") from None


def _harmless(invocation: Invocation, value: str) -> None:
    pass


def _refuse(feature: str) -> Action:
    def refuse(invocation: Invocation, value: str) -> None:
        raise HeddleError(f"{feature} is not supported yet")

    return refuse


def _tool_options(invocation: Invocation, value: str) -> None:
    """There is no ptxas, cicc or cudafe to tune. Of their options, these change results."""
    for word, flag in _RESULTS.items():
        if re.search(rf"(?<![\w-])-+{word}\b", value):
            raise HeddleError(f"give {flag} to the compiler itself")


def _optimise(invocation: Invocation, level: str) -> None:
    if not re.fullmatch("[0-9]{1,9}|s|g", level):
        raise HeddleError(f"unknown level '{level}'; choose from 0, 1, 2, 3")
    invocation.host_flags.append(f"-O{min(int(level), 3) if level.isdecimal() else level}")


def _warnings_as_errors(invocation: Invocation, kind: str) -> None:
    if kind == "all-warnings":  # The other kinds are warnings that only nvcc has.
        invocation.warning_flags.append("-Werror")


def _check(invocation: Invocation, value: str) -> None:
    invocation.device = invocation.device.checked()


def _fast_math(invocation: Invocation, value: str) -> None:
    loosened = _device(fast_math_functions=True, flush_denormals=True, precise_division=False, precise_sqrt=False)
    _all(loosened, _feature("__HEDDLE_FAST_MATH__"), _feature("__USE_FAST_MATH__"))(invocation, value)


_COMPILE = _stop_at(Phase.COMPILE)
_RELOCATABLE, _WHOLE = _store("relocatable", True), _store("relocatable", False)
_RULES_ALONE, _RULES_TOO = _stop_at(Phase.DEPENDENCIES), _rules("while_compiling", True)
_OWN_HEADERS = _rules("system_headers", False)
_LAMBDAS = _feature("__CUDACC_EXTENDED_LAMBDA__")
_STREAM_PER_THREAD = _append("macros", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1")

# fmt: off
HONOURED = (
    Flag("o", "output-file", "FILE", _store("output"), "Name the output"),
    Flag("odir", "output-directory", "FOLDER", _store("output_folder"), "Where outputs with no -o go"),
    Flag("c", "compile", None, _COMPILE, "Compile each source to an object"),
    Flag("link", "link", None, _stop_at(Phase.LINK), "Compile and link (the default)"),
    Flag("lib", "lib", None, _stop_at(Phase.ARCHIVE), "Compile into a static library"),
    Flag("run", "run", None, _store("run", True), "Compile, link and run"),
    Flag("run-args", "run-args", "ARGUMENT,...", _append("run_arguments"), "Arguments for -run"),
    Flag("ptx", "ptx", None, _stop_at(Phase.PTX), "Write device code as PTX that loads on every device"),
    Flag("fatbin", "fatbin", None, _stop_at(Phase.FATBIN), "Write device code as a loadable fat binary"),
    Flag("cubin", "cubin", None, _stop_at(Phase.CUBIN), "The same, named .cubin"),
    Flag("E", "preprocess", None, _stop_at(Phase.PREPROCESS), "Preprocess, as for the device"),
    Flag("rdc", "relocatable-device-code", "BOOL", _choose({"true": _RELOCATABLE, "false": _WHOLE}),
         "Let device code refer to other files (default false)"),
    Flag("dc", "device-c", None, _all(_RELOCATABLE, _COMPILE), "-rdc=true -c"),
    Flag("dw", "device-w", None, _all(_WHOLE, _COMPILE), "-rdc=false -c"),
    Flag("dlink", "device-link", None, _store("device_link_only", True), "Link device code alone, into an object"),
    Flag("nodlink", "no-device-link", None, _store("implied_device_link", False), "Link without a device link"),
    Flag("M", "generate-dependencies", None, _RULES_ALONE, "Write a Make rule, and compile nothing"),
    Flag("MM", "generate-nonsystem-dependencies", None, _all(_RULES_ALONE, _OWN_HEADERS),
         "The same, less system headers"),
    Flag("MD", "generate-dependencies-with-compile", None, _RULES_TOO, "Write a Make rule while compiling"),
    Flag("MMD", "generate-nonsystem-dependencies-with-compile", None, _all(_RULES_TOO, _OWN_HEADERS),
         "The same, less system headers"),
    Flag("MF", "dependency-output", "FILE", _rules("file"), "Where the rule goes"),
    Flag("MT", "dependency-target-name", "NAME", _rules("target"), "The rule's target"),
    Flag("MP", "generate-dependency-targets", None, _rules("phony_targets", True), "Add an empty rule for each header"),
    Flag("optf", "options-file", "FILE,...", _harmless, "Read more flags from a file; so does @FILE"),
    Flag("shared", "shared", None, _store("shared", True), "Link a shared library"),
    Flag("x", "x", "LANGUAGE", _one_of("cu c++ c", _store("language")), "Read sources as cu, c++ or c"),
    Flag("I", "include-path", "FOLDER,...", _append("include_folders"), "Search for headers"),
    Flag("isystem", "system-include", "FOLDER,...", _append("system_include_folders"),
         "Search for system headers"),
    Flag("include", "pre-include", "FILE,...", _append("pre_includes"), "Include before the source"),
    Flag("D", "define-macro", "NAME[=VALUE],...", _append("macros", "-D{}"), "Define a macro"),
    Flag("U", "undefine-macro", "NAME,...", _append("macros", "-U{}"), "Undefine a macro"),
    Flag("L", "library-path", "FOLDER,...", _append("library_folders"), "Search for libraries"),
    Flag("l", "library", "NAME,...", _append("libraries"), "Link a library"),
    Flag("std", "std", "STANDARD", _one_of("c++03 c++11 c++14 c++17 c++20", _store("standard")),
         "c++03, c++11, c++14, c++17 (the default) or c++20"),
    Flag("O", "optimize", "LEVEL", _optimise, "Optimise host code; device code always is"),
    Flag("g", "debug", None, _append("host_flags", "-g"), "Debug information for host code"),
    Flag("pg", "profile", None, _append("host_flags", "-pg"), "Instrument host code for gprof"),
    Flag("G", "device-debug", None, _all(_device(debug=True), _feature("__CUDACC_DEBUG__")),
         "Unoptimised device code, on the fiber engine"),
    Flag("check", "check", None, _check, "Build for the checker, which then reports faults as the program runs"),
    Flag("lineinfo", "generate-line-info", None, _device(line_info=True), "Line numbers for device code"),
    Flag("arch", "gpu-architecture", "NAME", _extend("architectures", parse_architecture),
         "sm_NN, compute_NN, native or all (default sm_80)"),
    Flag("gencode", "generate-code", "SPECIFICATION", _extend("architectures", parse_generate_code),
         "arch=compute_NN,code=sm_NN; the highest and lowest are built"),
    Flag("default-stream", "default-stream", "KIND",
         _choose({"legacy": _harmless, "null": _harmless, "per-thread": _STREAM_PER_THREAD}),
         "legacy (the default) or per-thread"),
    Flag("use_fast_math", "use_fast_math", None, _fast_math, "Fast, less exact float functions"),
    Flag("fmad", "fmad", "BOOL", _switch("contract"), "Fuse products with sums (default true)"),
    Flag("ftz", "ftz", "BOOL", _switch("flush_denormals"), "Flush float denormals (default false)"),
    Flag("prec-div", "prec-div", "BOOL", _switch("precise_division"), "Exact division (default true)"),
    Flag("prec-sqrt", "prec-sqrt", "BOOL", _switch("precise_sqrt"), "Exact square root (default true)"),
    Flag("extended-lambda", "extended-lambda", None, _LAMBDAS, "Define __CUDACC_EXTENDED_LAMBDA__"),
    Flag("expt-extended-lambda", "expt-extended-lambda", None, _LAMBDAS, "The same"),
    Flag("expt-relaxed-constexpr", "expt-relaxed-constexpr", None, _feature("__CUDACC_RELAXED_CONSTEXPR__"),
         "Define __CUDACC_RELAXED_CONSTEXPR__"),
    Flag("ccbin", "compiler-bindir", "PATH", _store("host_compiler"), "The compiler for C, C++ and linking"),
    Flag("Xcompiler", "compiler-options", "FLAG,...", _extend("host_flags", _words),
         "Pass to the host compiler"),
    Flag("ftemplate-depth", "ftemplate-depth", "COUNT", _append("host_flags", "-ftemplate-depth={}"),
         "Limit the nesting of templates"),
    Flag("noeh", "no-exceptions", None, _append("host_flags", "-fno-exceptions"), "Host code has no exceptions"),
    Flag("Xlinker", "linker-options", "FLAG,...", _extend("linker_flags", _words), "Pass to the linker"),
    Flag("forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler", None,
         _store("forward_unknown", True), "Pass unknown flags to the host compiler"),
    Flag("forward-unknown-opts", "forward-unknown-opts", None, _store("forward_unknown", True), "The same"),
    Flag("cudart", "cudart", "KIND", _one_of("static shared none", _store("runtime")),
         "static (the default), shared or none"),
    Flag("w", "disable-warnings", None, _append("warning_flags", "-w"), "Show no warnings"),
    Flag("Werror", "Werror", "KIND,...", _warnings_as_errors, "With all-warnings, make warnings errors"),
    Flag("v", "verbose", None, _store("verbose", True), "Show the commands that run"),
    Flag("dryrun", "dryrun", None, _store("dry_run", True), "Show the main commands, and run none"),
    Flag("arch-ls", "list-gpu-arch", None, _store("list_architectures", "compute_"), "List compute_NN names"),
    Flag("code-ls", "list-gpu-code", None, _store("list_architectures", "sm_"), "List sm_NN names"),
    Flag("V", "version", None, _store("show_version", True), "Show the version"),
    Flag("h", "help", None, _store("show_help", True), "Show this text"),
)

WITHOUT_EFFECT = (
    Flag("m", "machine", "BITS", _choose({"64": _harmless, "32": _refuse("32-bit code")})),
    Flag("code", "gpu-code", "NAME,...", lambda _, name: parse_architecture(name.strip('"[]'))),
    Flag("Xptxas", "ptxas-options", "FLAG,...", _tool_options),
    Flag("Xcudafe", "cudafe-options", "FLAG,...", _tool_options),
    Flag("Xfatbin", "fatbin-options", "FLAG,...", _harmless),
    Flag("Xnvlink", "nvlink-options", "FLAG,...", _harmless),
    Flag("maxrregcount", "maxrregcount", "COUNT", _harmless),
    Flag("t", "threads", "COUNT", _harmless),
    Flag("split-compile", "split-compile", "COUNT", _harmless),
    Flag("dopt", "dopt", "KIND", _harmless),
    Flag("diag-suppress", "diag-suppress", "NUMBER,...", _harmless),
    Flag("diag-warn", "diag-warn", "NUMBER,...", _harmless),
    Flag("cudadevrt", "cudadevrt", "KIND", _harmless),
    Flag("time", "time", "FILE", _harmless),
    Flag("ldir", "libdevice-directory", "FOLDER", _harmless),
    Flag("target-dir", "target-directory", "NAME", _harmless),
    Flag("keep-dir", "keep-dir", "FOLDER", _harmless),
    Flag("keep", "keep", None, _harmless),
    Flag("save-temps", "save-temps", None, _harmless),
    Flag("restrict", "restrict", None, _harmless),
    Flag("res-usage", "resource-usage", None, _harmless),
    Flag("src-in-ptx", "source-in-ptx", None, _harmless),
    Flag("err-no", "display-error-number", None, _harmless),
    Flag("no-compress", "no-compress", None, _harmless),
    Flag("extra-device-vectorization", "extra-device-vectorization", None, _harmless),
    Flag("allow-unsupported-compiler", "allow-unsupported-compiler", None, _harmless),
    Flag("forward-unknown-to-host-linker", "forward-unknown-to-host-linker", None, _harmless),
    Flag("Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets", None, _harmless),
    Flag("Wno-deprecated-declarations", "Wno-deprecated-declarations", None, _harmless),
    Flag("Wreorder", "Wreorder", None, _harmless),
    Flag("dlto", "dlink-time-opt", None, _harmless),
    Flag("lto", "lto", None, _harmless),
    Flag("objtemp", "objdir-as-tempdir", None, _harmless),
    Flag("noprof", "dont-use-profile", None, _harmless),
    Flag("use-local-env", "use-local-env", None, _harmless),
    Flag("ewp", "extensible-whole-program", None, _harmless),
    Flag("nohdinitlist", "no-host-device-initializer-list", None, _harmless),
    Flag("nohdmoveforward", "no-host-device-move-forward", None, _harmless),
    Flag("Wext-lambda-captures-this", "Wext-lambda-captures-this", None, _harmless),
    Flag("Wdefault-stream-launch", "Wdefault-stream-launch", None, _harmless),
    Flag("Wmissing-launch-bounds", "Wmissing-launch-bounds", None, _harmless),
    Flag("Xarchive", "archive-options", "FLAG,...", _harmless),
    Flag("Xcicc", "cicc-options", "FLAG,...", _tool_options),
    Flag("diag-error", "diag-error", "NUMBER,...", _harmless),
    Flag("brief-diag", "brief-diagnostics", "BOOL", _harmless),
    Flag("opt-info", "optimization-info", "KIND,...", _harmless),
    Flag("ftemplate-backtrace-limit", "ftemplate-backtrace-limit", "COUNT", _harmless),
    Flag("compress-mode", "compress-mode", "KIND", _harmless),
    Flag("jtd", "jump-table-density", "PERCENT", _harmless),
    Flag("Ofc", "Ofast-compile", "LEVEL", _harmless),
    Flag("frandom-seed", "frandom-seed", "TEXT", _harmless),
    Flag("static-global-template-stub", "static-global-template-stub", "BOOL", _harmless),
    Flag("device-entity-has-hidden-visibility", "device-entity-has-hidden-visibility", "BOOL", _harmless),
    Flag("m64", "m64", None, _harmless),
    Flag("arbin", "archiver-binary", "PATH", _harmless),
    Flag("gen-opt-lto", "gen-opt-lto", None, _harmless),
    Flag("split-compile-extended", "split-compile-extended", "COUNT", _harmless),
    Flag("jobserver", "jobserver", None, _harmless),
    Flag("no-err-no", "no-display-error-number", None, _harmless),
    Flag("device-stack-protector", "device-stack-protector", "BOOL", _harmless),
    Flag("hls", "host-linker-script", "KIND", _harmless),
)

REFUSED = (
    Flag("cuda", "cuda", None, _refuse("translating CUDA to C++")),
    Flag("optix-ir", "optix-ir", None, _refuse("OptiX")),
    Flag("ltoir", "ltoir", None, _refuse("NVIDIA's IR for link-time optimisation")),
    Flag("r", "relocatable-link", None, _refuse("a relocatable link")),
    Flag("e", "entries", "KERNEL,...", _refuse("compiling only some kernels")),
    Flag("keep-device-functions", "keep-device-functions", None, _refuse("keeping unused device functions")),
    Flag("clean", "clean-targets", None, _refuse("removing a build's files")),
)
# fmt: on

FLAGS = (*HONOURED, *WITHOUT_EFFECT, *REFUSED)
