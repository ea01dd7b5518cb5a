"""Legal programs of unusual size build, or are refused in words."""

import signal
import sys

from support.programs import execute

MAIN = """
int main() {
  int* out;
  cudaMallocManaged(&out, sizeof *out);
  k<<<1, 1>>>(out);
  cudaDeviceSynchronize();
  return *out;
}"""


def test_a_long_list_of_variables(cuda):
    nodes = "".join(f"__device__ Node n{i} = {{&n{i - 1}}};" for i in range(1, 600))
    kernel = "__global__ void k(int* out) { int n = 0; for (Node* at = &n599; at; at = at->next) n++; *out = n / 10; }"
    source = f"struct Node {{ Node* next; }}; __device__ Node n0; {nodes} {kernel} {MAIN}"
    assert cuda.run(source, check=False).returncode == 60


def test_variables_that_with_their_shadows_outgrow_32_bit_addresses(cuda):
    kernel = "__global__ void k(int* out) { a[far] = 3, b[far] = 4; *out = a[near + far] + b[near + far] + b[near]; }"
    source = f"__device__ char a[700 << 20], b[700 << 20]; __device__ int near, far = 699 << 20; {kernel} {MAIN}"
    assert cuda.run(source, check=False).returncode == 7


def test_types_that_nest_too_deeply_are_refused(heddle, tmp_path):
    types = "".join(f"struct S{i} {{ S{i - 1} inner; int own; }};" for i in range(1, 600))
    (tmp_path / "deep.cu").write_text(f"struct S0 {{ int own; }}; {types} __device__ S599 deep;")
    result = heddle("cc", "-c", "deep.cu", check=False)
    assert (result.returncode, "nested too deeply" in result.stderr) == (1, True)


def test_a_signal_is_handled_while_llvm_works():
    script = """
import os, signal
from heddle.llvm.machine import LlvmModule, Machine
chain = "".join(f"%v{i + 1} = sdiv <32 x i64> %v{i}, %v0\\n" for i in range(30000))
text = f"define <32 x i64> @f(<32 x i64> %v0) {{ {chain} ret <32 x i64> %v30000 }}"
module = LlvmModule(text, Machine("x86_64-linux-gnu", "x86-64"))
signal.signal(signal.SIGALRM, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
signal.setitimer(signal.ITIMER_REAL, 0.3)
module.object()
"""
    assert execute([sys.executable, "-c", script], check=False, timeout=60).returncode == -signal.SIGKILL
