"""`heddle debug`, driving gdb."""

import re

import pytest

from heddle.toolkit.debuggers import Session, breakpoint_at, debugger_command

PROGRAM = """\
__device__ int calls = 7;
template <class T> struct Scale { T factor; __device__ T apply(T value) const {
  T doubled = factor * value;
  return doubled;
}};
__global__ void reverse(int* out) {
  __shared__ int tile[4][8];
  extern __shared__ short dynamic[];
  int rank = 8 * threadIdx.y + threadIdx.x;
  dynamic[rank] = tile[threadIdx.y][threadIdx.x] = rank + 100 * blockIdx.x;
  __syncthreads();
  float2 pair = {0.5f, float(tile[3 - threadIdx.y][7 - threadIdx.x])};
  out[rank] = Scale<float>{2}.apply(pair.y) + calls;
}
int main() {
  int* out;
  cudaMalloc(&out, 128);
  reverse<<<3, dim3(8, 4), 64>>>(out);
  return cudaDeviceSynchronize();
}
"""


def printed(heddle, file, *options, commands):
    words = [word for command in commands for word in ("--command", command)]
    result = heddle("debug", file, "--batch", *options, *words)
    return re.findall(r"^\$\d+ = (.*)", result.stdout, re.MULTILINE), result.stdout


def test_one_thread_is_stopped_and_stepped(heddle, tmp_path):
    (tmp_path / "my app.cu").write_text(PROGRAM)
    commands = [
        "p threadIdx",
        "p blockIdx.x",
        "p blockDim.y * gridDim.x",
        "p rank",
        "next",
        "p dynamic[rank]",
        "p tile[3]",
    ]
    commands += ["next", "p pair", "p calls", "tbreak 4 if threadIdx.x == 5", "continue", "p doubled", "backtrace"]
    options = "--break", "11", "--block", "2", "--thread", "5,1"
    values, output = printed(heddle, "my app.cu", *options, commands=commands)
    assert values[:5] == ["{x = 5, y = 1, z = 0}", "2", "12", "13", "213"]
    assert values[5:] == ["{224, 225, 226, 227, 228, 229, 230, 231}", "{x = 0.5, y = 218}", "7", "436"]
    assert re.search(
        r"#0 +Scale<float>::apply \(this=\w+, value=218\) at my app.cu:4\n#1 .*reverse \(out=\w+\) at my app.cu:13",
        output,
    )


def test_a_python_kernel(heddle, tmp_path):
    (tmp_path / "app.py").write_text("""\
import numpy as np
import heddle as hd

@hd.kernel
def square(x: hd.Slice[hd.f32], out: hd.DisjointSlice[hd.f32]) -> None:
    i = hd.thread.index_1d()
    with hd.unsafe():
        tile = hd.shared_array(hd.f32, 4)
        tile[hd.thread.x()] = x[i]
        hd.block.sync()
        last = tile[3]
    out[i] = last * last

square[hd.LaunchConfig(2, 4)](np.arange(8, dtype=np.float32), np.ones(8, np.float32))
""")
    options = "--break", "12", "--block", "1", "--thread", "2"
    assert printed(heddle, "app.py", *options, commands=["p i", "p last", "p tile"])[0] == ["6", "7", "{4, 5, 6, 7}"]


def test_the_source_window_is_asked_for():
    assert "-tui" in debugger_command("gdb", Session([breakpoint_at("3", "a.cu", "", "")], [], True, False))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--break", "main"], "--break takes LINE or FILE:LINE, not 'main'"),
        (["--break", "3", "--thread", "1;2"], "--thread takes X, X,Y or X,Y,Z, not '1;2'"),
        (["--block", "1"], "--block and --thread go with --break"),
        (["--debugger", "no-such-debugger"], "there is no no-such-debugger to run"),
    ],
)
def test_bad_options_fail(heddle, options, message):
    result = heddle("debug", "app.cu", *options, check=False)
    assert (result.returncode, message in result.stderr) == (1, True)
