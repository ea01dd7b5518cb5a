"""The Vulkan device's own behaviour and errors, and the cases that every device must pass."""

import re
from pathlib import Path

import pytest
from support.programs import CPU, VULKAN

from heddle.compiler.runtime_library import compile_command
from heddle.frontend.cuda.tools import host_toolchain
from heddle.processes import run_tool

PROGRAMS = Path(__file__).parent / "programs"
COMMON = Path(__file__).parents[1] / "runtime" / "programs"
OWN = PROGRAMS / "device.cu"
LIBRARIES = dict(VULKAN.variables).get("LD_LIBRARY_PATH", "")


def cases_of(source: Path, *, but: str = "^$") -> list[str]:
    cases = re.findall(r"^CASE\((\w+)\)", source.read_text(), re.MULTILINE)
    return [case for case in cases if not re.search(but, case)]


def shared_library(source: Path, library: Path) -> None:
    toolchain = host_toolchain()
    run_tool([*compile_command(toolchain), "-O0", "-c", source, "-o", library.with_suffix(".o")])
    run_tool([*toolchain.driver(), "-shared", library.with_suffix(".o"), "-ldl", "-o", library])


@pytest.fixture(scope="module")
def run(build):
    """Runs a case of `device.cu`, and gives what it printed before it passed."""

    def run_case(case: str, **variables: str | Path) -> tuple[str, str]:
        result = build(OWN).run(case, env=variables)
        assert result.stdout.endswith("passed\n")
        return result.stdout.removesuffix("passed\n"), result.stderr

    return run_case


@pytest.fixture(scope="module")
def run_oddly(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    shared_library(PROGRAMS / "odd_driver.cpp", folder / "libvulkan.so.1")
    return lambda case, oddity, **more: run(case, ODD_DRIVER=oddity, LD_LIBRARY_PATH=f"{folder}:{LIBRARIES}", **more)


@pytest.mark.parametrize("case", [case for case in cases_of(OWN) if f'"{case}"' not in Path(__file__).read_text()])
def test_device(run, case):
    assert run(case) == ("", "")


@pytest.mark.parametrize(
    ("program", "case"),
    [
        *(("streams.cu", case) for case in cases_of(COMMON / "streams.cu", but="priorities|only_polls")),
        *(("memory.cu", case) for case in cases_of(COMMON / "memory.cu", but="bad_|hints|absurd")),
        ("graphs.cu", "pageable_memory_is_read_when_its_node_runs"),
        ("graphs.cu", "events_fork_and_join_a_capture"),
        ("graphs.cu", "graphs_allocate_and_free"),
        ("graphs.cu", "freed_memory_is_reused_in_stream_order"),
        ("textures.cu", "narrow_channels_become_floats"),
        ("textures.cu", "levels_are_chosen_or_blended"),
        ("textures.cu", "surfaces_move_elements_of_every_size"),
    ],
)
def test_common_case(build, program, case):
    assert build(COMMON / program).run(case).stdout == "passed\n"


def test_output_keeps_its_order_and_fetches_its_strings(run):
    assert run("output") == ("ice 1\n0\npinned 2\nhost function\n(not in global memory) 3\n", "")


def test_lost_output_is_reported(run):
    printed, said = run("overflow")
    assert len(set(printed.split())) == 4096 // 24
    assert said == (
        "heddle: kernel count_off() filled its buffer for output, and the rest is lost; raise cudaLimitPrintfFifoSize\n"
    )


def test_faults_name_their_kernel_and_last_until_a_reset(run):
    failed, *others = run("faults")[1].splitlines()
    assert re.search(r"device.cu:\d+: void insist\(int\): block: \[0,0,0\], .* Assertion `value == 1` failed", failed)
    assert others == ["heddle: kernel insist(int) failed an assertion", "heddle: kernel give_up() trapped"]


def test_what_it_cannot_do_is_named_once(run):
    recursion, *others = run("refusals")[1].splitlines()
    assert re.fullmatch(r"heddle: kernel recurse\(int\*\) cannot run on vulkan: .*recursion.*device.cu:\d+", recursion)
    assert others == [
        "heddle: kernel add(int*, int) cannot run on vulkan: the launch is cooperative",
        "heddle: kernel add(int*, int) cannot run on vulkan: the launch has thread block clusters",
        "heddle: vulkan has no virtual memory management; use the cpu or cuda device",
    ]


def test_a_lost_device_is_opened_again_by_a_reset(run_oddly):
    assert re.fullmatch(r"heddle: Odd was lost: .*cudaDeviceReset starts it again\n", run_oddly("loss", "fragile")[1])


def test_exhausted_memory_gets_one_line_each_time(run_oddly):
    lines = run_oddly("exhaustion", "little_memory")[1].splitlines()
    sizes = [re.fullmatch(r"heddle: Odd has no room for (\d+) bytes, .*; free some", line)[1] for line in lines]
    assert sizes == [str(100 << 20), str(200 << 20)]


def test_pages_that_cannot_be_mapped_are_still_copied(run_oddly):
    assert run_oddly("unmappable_pages", "no_imports")[1].endswith("use cudaHostAlloc\n")


def test_a_grid_beyond_the_limits_is_split(run_oddly):
    assert run_oddly("one_grid", "small_grids") == ("", "")


def test_large_grids_are_not_timed_together_by_a_watchdog(run_oddly):
    assert run_oddly("large_grids_in_a_row", "watchdog") == ("", "")


@pytest.mark.parametrize("oddity", ["slow_clock", "long_gaps"])
def test_timestamps_are_scaled_and_may_wrap(run_oddly, oddity):
    assert run_oddly("times", oddity)[0].split() == [str(i) for i in range(70)]


def test_pipelines_are_kept_on_disk_and_damage_is_ignored(run_oddly, tmp_path):
    def state() -> str:
        return run_oddly("one_grid", "talkative", HEDDLE_CACHE=tmp_path / "new")[0]

    assert (state(), state()) == ("cold\n", "warm\n")
    (file,) = (tmp_path / "new" / "vulkan-pipelines").iterdir()
    whole = file.read_bytes()
    file.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    assert state() == "cold\n"
    assert file.read_bytes() == whole


def test_features_follow_the_device_and_may_be_withheld(run_oddly):
    def features(oddity: str, without: str = "") -> set[str]:
        said = run_oddly("start", oddity, HEDDLE_SHADER_DIAG="1", HEDDLE_SHADER_WITHOUT=without)[1]
        return set(re.fullmatch(r"heddle: driver: llvmpipe, .*; features: (.*)\n", said)[1].split())

    usual, on_gpu = features("none"), features("gpu")
    assert (on_gpu - usual, usual - on_gpu) == ({"warps", "fused_32", "fused_64"}, {"division_32", "matrices"})
    assert on_gpu - features("old_amd") == {"fused_32"}
    assert usual - features("none", "float64, clock,matrices") == {"float64", "clock", "matrices"}


def test_an_unknown_feature_is_an_error(run):
    printed, said = run("start", HEDDLE_SHADER_WITHOUT="clock,float")
    assert printed == "cudaErrorInitializationError\n"
    assert re.fullmatch(r"heddle: HEDDLE_SHADER_WITHOUT has 'float', but the features are: warps float64 .*\n", said)


def no_device(reason: str) -> tuple[str, str]:
    line = f"heddle: HEDDLE_DEVICE is 'vulkan', but {reason}, or unset the variable to run on the CPU\n"
    return "cudaErrorNoDevice\n", line


@pytest.mark.parametrize(("oddity", "lack"), [("old", "Vulkan 1.3"), ("no_short_integers", "shaderInt16, shaderInt8")])
def test_missing_features_are_named(run_oddly, oddity, lack):
    assert run_oddly("start", oddity) == no_device(f"Odd lacks {lack}; update its driver")


def test_a_missing_driver_is_named(run, tmp_path):
    expected = no_device("Vulkan's loader found no driver; install your GPU's")
    assert run("start", VK_DRIVER_FILES=tmp_path / "none.json") == expected


def test_a_missing_loader_is_named(run, tmp_path):
    (tmp_path / "libvulkan.so.1").touch()
    reason = "Vulkan's loader (libvulkan.so.1) is not installed; install it and your GPU's Vulkan driver"
    assert run("start", LD_LIBRARY_PATH=tmp_path) == no_device(reason)


def test_a_device_that_will_not_open_says_so_once(run_oddly):
    line = "heddle: Vulkan cannot open Odd (initialisation failed); see what vulkaninfo says\n"
    assert run_oddly("start", "busy") == ("cudaErrorDevicesUnavailable\n", line)


def test_a_program_built_for_another_device_says_how_to_rebuild(cuda):
    source = "__global__ void k() {}\nint main() { k<<<1, 1>>>(); k<<<1, 1>>>(); return cudaGetLastError(); }"
    result = cuda.build(source, CPU).on(VULKAN).run(check=False)
    assert result.returncode == 209
    assert result.stderr == "heddle: this module has no code for vulkan; rebuild it with vulkan in HEDDLE_TARGETS\n"
