"""Builds for arm64 macOS, checked as far as can be without running them."""

import re
from pathlib import Path

from hosts.mac.images import LIBCXX, LIBSYSTEM, check_loadable, describe, libraries, symbols
from support.programs import REPOSITORY, execute

from heddle import fatbin
from heddle.paths import RUNTIME

EXAMPLES = REPOSITORY / "examples"
PROGRAMS = Path(__file__).with_name("programs")


def test_an_example_and_the_runtime_link_into_a_signed_program(on_a_mac, tmp_path):
    assert "warning" not in on_a_mac("cc", EXAMPLES / "reduction.cu", "-o", "program").stderr
    check_loadable(program := tmp_path / "program", "EXECUTE")
    assert libraries(program) == {LIBSYSTEM, LIBCXX}
    exported = describe(program, "--exports-trie").split()
    assert "___heddle_runtime_v1" in exported and "_cudaMalloc" not in exported


def test_relocatable_code_links_through_objects_and_an_archive(on_a_mac, tmp_path):
    (tmp_path / "part.cu").write_text(
        "__device__ int twice(int x) { return 2 * x; }\n"
        "template <class T> __global__ void clear(T* p) { *p = 0; }\n"
        "template __global__ void clear(int*);"
    )
    (tmp_path / "main.cu").write_text(
        "__device__ int twice(int);\n__global__ void k(int* p) { *p = twice(*p); }\nint main() { k<<<1, 1>>>(0); }"
    )
    on_a_mac("cc", "-rdc=true", "-lib", "part.cu", "-o", "libpart.a")
    assert symbols(tmp_path / "libpart.a")["__Z5clearIiEvPT_"] == "weak external"
    on_a_mac("cc", "-rdc=true", "main.cu", "-L.", "-lpart", "-o", "program")
    check_loadable(tmp_path / "program", "EXECUTE")
    assert "heddle" not in describe(tmp_path / "program", "--section-headers").replace(str(tmp_path), "")


def test_code_that_uses_the_libraries_gives_one_object_which_keeps_its_hidden_symbols(on_a_mac, tmp_path):
    assert on_a_mac("cc", "-c", PROGRAMS / "apple_libraries.cu", "-o", "k.o").stderr.count("warning") == 0
    found = symbols(tmp_path / "k.o")
    assert found["__Z3mixf"] == "private external"
    assert [kind for name, kind in found.items() if name.startswith("__Z4fill")] == ["external"]
    assert [kind for name, kind in found.items() if name.startswith("___heddle_module_")] == ["private external"]


def test_a_loadable_module_is_a_library_that_needs_only_the_system(on_a_mac, tmp_path):
    (tmp_path / "k.cu").write_text('__global__ void k(int i) { int big[9000] = {i}; printf("%d", big[i]); }')
    on_a_mac("cc", "-fatbin", "k.cu")
    image = fatbin.decode((tmp_path / "k.fatbin").read_bytes()).cpu
    (module := tmp_path / "module").write_bytes(image.shared_object)
    check_loadable(module, "DYLIB")
    assert image.level == "neon" and symbols(module)["___heddle_loadable_v1"] == "external"
    code = describe(module, "--disassemble", "--no-show-raw-insn")
    assert not re.search(r"\b[wx]18\b", code), "macOS keeps this register for itself"
    assert re.search(r"str\s+xzr, \[sp\]", code), "a large frame must not step over a stack's guard"
    # Variadic arguments go on the stack here, so a jump into the runtime must leave all registers alone.
    assert re.search(r"___heddle_cpu_vprintf:\n.*adrp.*\n.*ldr.*\n.*\bbr\s", code)


def test_a_program_finds_the_shared_runtime_in_the_toolkit(on_a_mac, tmp_path):
    (tmp_path / "k.cu").write_text("int main() { return cudaDeviceSynchronize(); }")
    on_a_mac("cc", "-cudart=shared", "k.cu", "-o", "program")
    name = "libheddle_runtime.1.dylib"
    assert f"@rpath/{name}" in libraries(tmp_path / "program")
    folder = Path(describe(tmp_path / "program", "--rpaths").split()[-1])
    check_loadable(folder / name, "DYLIB")
    assert symbols(folder / name)["_cudaMalloc"] == "external"
    # Apple's linker reads no scripts.
    assert {(folder / f"lib{stem}.a").read_bytes()[:8] for stem in ("cudart", "cuda", "cudadevrt")} == {b"!<arch>\n"}
    assert not list(folder.glob("*.so"))


def test_memory_files_are_unnamed_temporary_files(cuda, tmp_path):
    program = cuda.build(PROGRAMS / "without_memfd.cpp", flags=["-std=c++17", f"-I{RUNTIME}"])
    assert execute([program.path], env={"TMPDIR": tmp_path}).stdout == "shared, 0 names, regular 1, inherited 0\n"
