"""Modules that `heddle cc` wrote load at run time, and all else gets an error and a message."""

from dataclasses import replace

import pytest
from support.programs import CPU, FIBER, GPU

from heddle import fatbin

SOURCE = "driver_modules.cu"
KERNELS = "loaded_kernels.cu"
ADVICE = "; build the module from its CUDA source with heddle cc -ptx or -fatbin\n"


@pytest.fixture
def run(build):
    """Runs a case with a module that is built as `kind`."""

    def run_case(case, target=CPU, kind="-fatbin"):
        module = build(KERNELS, target, kind).path
        return build(SOURCE, replace(target, engine="auto"), "-lcuda").run(case, env={"MODULE": module})

    return run_case


@pytest.fixture
def greet_with(build, tmp_path):
    """Runs on the CPU with a module that is built as `kind` and then changed by `edit`."""

    def run_edited(kind, edit):
        (module := tmp_path / "edited module").write_bytes(edit(build(KERNELS, CPU, kind).path.read_bytes()))
        return build(SOURCE, CPU, "-lcuda").run("greets", env={"MODULE": module})

    return run_edited


def test_modules(run, device, case):
    assert run(case, device).stdout == "passed\n"


@pytest.mark.parametrize("kind", ["-fatbin", "-ptx"])
def test_a_loaded_kernel_prints(run, device, kind):
    assert run("greets", device, kind).stdout == "hello 1.5\npassed\n"


def test_fibers_run_loaded_kernels(run):
    assert run("each_load_has_its_own_variables", FIBER).stdout == "passed\n"


def test_variables_belong_to_one_load(run, device):
    assert run("each_load_has_its_own_variables", device, "-ptx").stdout == "passed\n"


def test_foreign_ptx_is_explained_on_the_cpu(run):
    result, message = run("foreign_ptx"), f"the CPU cannot run PTX that Heddle did not write{ADVICE}"
    assert (result.stdout, result.stderr) == (f"error 209: {message}passed\n", f"heddle: {message}")


@pytest.mark.gpu
def test_foreign_ptx_runs_on_a_card(run):
    assert run("foreign_ptx", GPU).stdout == "passed\n"


def test_ptx_survives_the_habits_of_editors(greet_with):
    result = greet_with("-ptx", lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    assert result.stdout == "hello 1.5\npassed\n"


def with_cpu_code(**changes):
    def edit(data):
        binary = fatbin.decode(data)
        return fatbin.encode(replace(binary, cpu=replace(binary.cpu, **changes) if changes else None))

    return edit


@pytest.mark.parametrize(
    ("kind", "edit", "code", "message"),
    [
        ("-ptx", lambda text: text.replace(b"greet", b"wave"), 209, "PTX that was edited after Heddle wrote it"),
        ("-ptx", lambda text: text + b".entry more() { ret; }", 209, "PTX that was edited after Heddle wrote it"),
        ("-ptx", lambda text: text[:-100], 200, "damaged (it is cut short)"),
        ("-ptx", lambda text: text.replace(b"fat-binary 1", b"fat-binary 2"), 200, "version 2, but this Heddle"),
        ("-fatbin", lambda data: data[:8] + b"\2" + data[9:], 200, "format version 2, but this Heddle reads 1"),
        ("-fatbin", lambda _: b"", 200, "neither PTX, a cubin nor a fat binary"),
        ("-fatbin", lambda _: b"\x50\xed\x55\xba\1\0\x10\0" + bytes(8), 209, "that Heddle did not write"),
        ("-fatbin", with_cpu_code(), 209, "rebuild it with cpu in HEDDLE_TARGETS"),
        ("-fatbin", with_cpu_code(level="x86-64-v9"), 209, "were built for x86-64-v9"),
        ("-fatbin", with_cpu_code(shared_object=b"text"), 303, "cannot load the module's code"),
    ],
    ids=["edited", "appended", "cut", "newer comment", "newer", "empty", "nvidia", "no cpu", "level", "no object"],
)
def test_a_module_that_cannot_run_gets_one_line(greet_with, kind, edit, code, message):
    result = greet_with(kind, edit)
    assert result.stdout == f"error {code}\npassed\n"
    assert message in result.stderr and result.stderr.count("\n") == 1
