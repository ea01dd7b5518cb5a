"""Small inputs for tests of the commands."""

from pathlib import Path

HELLO = r"""#include <cstdio>
__global__ void hello() { printf("hello %d\n", threadIdx.x); }
int main() {
  hello<<<1, 2>>>();
  return cudaDeviceSynchronize();
}
"""


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text + "\n")
    return path
