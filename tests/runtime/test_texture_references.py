"""Old programs' texture and surface references work, and new programs may use their names."""

SOURCE = "texture_references.cu"

UNIT = """
static texture<int> table;
static __global__ void fetch(int* cell) { *cell = tex1Dfetch(table, 1); }
int* bind_NAME(int value) {
  int* cells;
  cudaMallocManaged(&cells, 8);
  cells[1] = value;
  cudaBindTexture(0, table, cells, 8);
  return cells;
}
void run_NAME(int* cell) { fetch<<<1, 1>>>(cell); }
"""

MAIN = """
#include <stdio.h>
int main() {
  int *a = bind_a(3), *bind_b(int), *b = bind_b(4);
  void run_b(int*);
  run_a(a), run_b(b), cudaDeviceSynchronize();
  printf("%d %d\\n", *a, *b);
}
"""


def test_references(build, device, case):
    assert build(SOURCE, device).run(case).stdout == "passed\n"


def test_static_references_stay_apart_in_relocatable_code(cuda, device):
    sources = [UNIT.replace("NAME", "a") + MAIN, UNIT.replace("NAME", "b")]
    assert cuda.run(sources, device, flags=["-rdc=true"]).stdout == "3 4\n"


def test_a_program_may_have_its_own_texture_and_surface(cuda):
    source = "struct surface { int id; }; int texture = 5; int main() { surface s = {texture}; return s.id; }"
    assert cuda.run(source, check=False).returncode == 5
