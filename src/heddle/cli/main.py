"""The entry point: picks the command, and turns each way of failing into a message and an exit status."""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from heddle.errors import CompileError, HeddleError, InternalError, KernelError

# These take nvcc's syntax, which Typer cannot parse, and must start faster than it imports.
_DIRECT_COMMANDS = ("cc", "run", "check", "debug", "jit")

_STOPPING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_USUAL_THRESHOLDS = gc.get_threshold()
_INTERNAL_ERROR_STATUS = 70  # EX_SOFTWARE


class _Stopped(BaseException):
    """A signal, raised as an exception so that tools are stopped and scratch files removed."""


def main() -> NoReturn:
    # The IR is many small objects that live until exit, so the default collector only wastes time on them.
    gc.set_threshold(200_000, 20, 20)
    for number in _STOPPING_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _stop)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If the parent ignores it, no tool's status could be read.
    try:
        status = _guarded(sys.argv[1:])
        sys.stdout.flush()
    except _Stopped as stopped:
        _die_of(stopped.args[0])
    except BrokenPipeError:
        _die_of(signal.SIGPIPE)
    if sys.argv[1:2] == ["cc"]:
        gc.freeze()  # Python would otherwise spend a tenth of a small build on taking the compiler apart.
    sys.exit(status)


def restore_defaults() -> None:
    """For a user's Python program, which runs in this process."""
    gc.set_threshold(*_USUAL_THRESHOLDS)
    for number in _STOPPING_SIGNALS:
        if signal.getsignal(number) is _stop:
            signal.signal(number, signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL)


def _guarded(arguments: Sequence[str]) -> int:
    try:
        _dispatch(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except InternalError as error:
        return _internal_error(error, error)
    except HeddleError as error:
        from heddle.processes import ToolError

        prefix = "" if isinstance(error, CompileError | KernelError | ToolError) else "heddle: error: "
        print(f"{prefix}{error}", file=sys.stderr)
        return 1
    except OSError as error:
        subject = f"cannot open '{error.filename}': " if error.filename else ""
        print(f"heddle: error: {subject}{error.strerror or error}", file=sys.stderr)
        return 1
    except Exception as error:
        return _internal_error(InternalError(f"{type(error).__name__}: {error}"), error)
    return 0


def _dispatch(arguments: Sequence[str]) -> None:
    if arguments and arguments[0] in _DIRECT_COMMANDS:
        import_module(f"heddle.cli.{arguments[0]}").main(arguments[1:])
    else:
        from heddle.cli.app import app

        # Typer must not know `-h`, or it would find one in `-arch`.
        own = arguments.index("--") if "--" in arguments else len(arguments)
        app([*({"-h": "--help"}.get(word, word) for word in arguments[:own]), *arguments[own:]], prog_name="heddle")


def _internal_error(report: InternalError, cause: Exception) -> int:
    if os.environ.get("HEDDLE_TRACEBACK"):
        import traceback

        traceback.print_exception(cause)
    print(f"heddle: {report}, with what HEDDLE_TRACEBACK=1 shows", file=sys.stderr)
    return _INTERNAL_ERROR_STATUS


def _stop(number: int, frame: object) -> NoReturn:
    raise _Stopped(number)


def _die_of(number: int) -> NoReturn:
    """Shells and make tell an interrupted command from a failed one only by how it ended."""
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
    os._exit(128 + number)
