"""Compiles NVRTC's programs.

A message is a list of fields, each its length in decimal, a colon and its bytes; a field may be a message again.
A request has the files (names and texts in turn, the source's first), the options and the name expressions. Its answer
has the outcome (`done`, `option` or `error`), the log, the PTX, the fat binary, the expressions' symbols, and the
kernels' signatures as JSON.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from heddle import fatbin
from heddle.compiler import cache
from heddle.compiler.cuda_text import ClangError, CudaText, ParsedText, built_module_of, parsed_text
from heddle.compiler.environment import options_from_environment
from heddle.compiler.loadable import as_ptx_text
from heddle.compiler.options import DeviceOptions
from heddle.errors import HeddleError
from heddle.frontend.cuda.kernel_types import KernelSignature
from heddle.toolkit import search_paths
from heddle.toolkit.command_line import parse
from heddle.toolkit.invocation import Invocation, Phase
from heddle.toolkit.libraries.own_names import clashing_names, stand_in_macros, with_own_names

_NOTHING = ("",) * 4
_ALL_ON_DEVICE = ("-default-device", "--device-as-default-execution-space")
_WITHOUT_EFFECT = re.compile(
    r"--?(builtin-move-forward|builtin-initializer-list|device-int128|device-float128|no-source-include|minimal|pch"
    r"|pch-dir|no-cache|version-ident|dQ)(=.*)?"
)
_FLAG_AND_VALUE = re.compile(r"^(-[A-Za-z-]+)\s+")
_UNQUOTABLE = re.compile(r'["\\\x00-\x1f]')
_NAMED = re.compile(r'^(@__heddle_named_(\d+) = .*?\bptr )[^@\n]*@"?([\w$.]+)"?.*?(, align )', re.MULTILINE)


def answer(request: bytes) -> bytes:
    files, words, expressions = ([os.fsdecode(field) for field in _unpacked(part)] for part in _unpacked(request))
    try:
        invocation = _read_options(words)
    except HeddleError as error:
        return _packed(["option", f"nvrtc: error: {str(error).splitlines()[0]}\n", *_NOTHING])
    try:
        return _compiled(files, invocation, expressions, any(word in _ALL_ON_DEVICE for word in words))
    except (HeddleError, OSError) as error:
        return _packed(["error", f"{error}\n", *_NOTHING])


def _read_options(words: Sequence[str]) -> Invocation:
    split = (part for word in words for part in _FLAG_AND_VALUE.sub("\\1\0", word.strip()).split("\0") if part)
    flags = [word for word in split if word not in _ALL_ON_DEVICE and not _WITHOUT_EFFECT.fullmatch(word)]
    invocation = parse(flags, options_from_environment("native"))
    if invocation.inputs:
        raise HeddleError(f"unknown option '{invocation.inputs[0]}'")
    if invocation.phase not in (Phase.LINK, Phase.COMPILE) or {"-dlto", "--dlink-time-opt"}.intersection(flags):
        raise HeddleError("NVRTC makes only PTX and loadable modules")
    return invocation


def _compiled(files: Sequence[str], invocation: Invocation, expressions: Sequence[str], all_on_device: bool) -> bytes:
    options = invocation.device
    if not options.check:
        options = replace(options, targets=tuple(sorted({"cuda", *options.targets})))
    name, source, *headers = _with_plain_header_names(files)
    header_folder = _header_folder(dict(zip(headers[::2], headers[1::2], strict=True)))
    preprocessing = search_paths.preprocessing(invocation)
    lines = [
        "#define __CUDACC_RTC__ 1",
        *["#pragma clang force_cuda_host_device begin"] * all_on_device,
        *(f'#include "{path}"' for path in preprocessing.pre_includes),
        f'#line 1 "{_UNQUOTABLE.sub("_", name)}"',
        source.removeprefix("\ufeff"),
        '#line 1 "name expressions"',
        *(f"__device__ auto* __heddle_named_{i} = &{each.strip().lstrip('&')};" for i, each in enumerate(expressions)),
    ]
    folders = (*preprocessing.include_folders, *preprocessing.system_include_folders, os.path.dirname(name) or ".")
    macros = (*preprocessing.macros, *invocation.feature_macros)
    standard = (invocation.standard or "gnu++17").replace("03", "11")
    parsed = _parsed(
        CudaText("\n".join(lines), macros, (header_folder, *map(os.path.abspath, folders)), standard), options
    )
    llvm_ir = with_own_names((parsed.folder / "device.ll").read_text("latin-1"))
    symbols = {int(index): symbol for _, index, symbol, _ in _NAMED.findall(llvm_ir)}
    for index in set(range(len(expressions))).difference(symbols):
        raise HeddleError(f"error: the name expression '{expressions[index]}' is no kernel or device variable")
    image = built_module_of(_NAMED.sub(r"\1null\4", llvm_ir), options)
    named = _packed(symbols[index] for index in range(len(expressions)))
    log = with_own_names(parsed.warnings.replace(f"{header_folder}/", ""))
    kernels = with_own_names(json.dumps([*map(_described, parsed.kernels)]))
    return _packed(["done", log, _as_text(image), image, named, kernels])


def _parsed(text: CudaText, options: DeviceOptions) -> ParsedText:
    own: set[str] = set()
    while True:
        try:
            return parsed_text(text._replace(source="\n".join([*stand_in_macros(own), text.source])), options)
        except ClangError as error:
            if not (more := clashing_names(str(error)) - own):
                raise HeddleError(with_own_names(str(error))) from None
            own |= more


def _with_plain_header_names(files: Sequence[str]) -> list[str]:
    """A header's name is only a label, but clang needs a file, which must lie in the headers' folder."""
    plain = list(files)
    for index in range(2, len(files), 2):
        label = files[index]
        if os.path.isabs(label) or ".." in Path(label).parts:
            plain[index] = f"{index}-{Path(label).name}"
            line = re.compile(rf'(#\s*include\s*)["<]{re.escape(label)}[">]')
            plain[1::2] = [line.sub(lambda found, new=plain[index]: f'{found[1]}"{new}"', text) for text in plain[1::2]]  # type: ignore[misc]
    return plain


def _described(kernel: KernelSignature) -> dict[str, object]:
    return {**kernel._asdict(), "parameters": [parameter._asdict() for parameter in kernel.parameters]}


def _as_text(image: bytes) -> str:
    binary = fatbin.decode(image)
    placeholder = (fatbin.PtxImage(0, "// This module is for the checker, and has no PTX."),)
    return as_ptx_text(image if binary.ptx else fatbin.encode(replace(binary, ptx=placeholder)))


def _header_folder(headers: dict[str, str]) -> str:
    """Its name comes from the headers, so that what is compiled with them can be cached."""

    def fill(folder: Path) -> None:
        for name, text in headers.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(os.fsencode(text))

    return str(cache.entry("run-time-headers", cache.digest(ascii(headers)), fill))


def _packed(fields: Iterable[str | bytes]) -> bytes:
    return b"".join(b"%d:%s" % (len(data), data) for data in map(os.fsencode, fields))


def _unpacked(message: bytes) -> list[bytes]:
    fields, at = [], 0
    while at < len(message):
        if not (size := re.compile(rb"(\d+):").match(message, at)):
            raise HeddleError("the request is damaged")
        at = size.end() + int(size[1])
        fields.append(message[size.end() : at])
    return fields
