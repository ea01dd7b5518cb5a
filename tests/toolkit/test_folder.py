import os
import shlex
from pathlib import Path

from support.programs import HEDDLE, execute
from support.sources import HELLO, write

from heddle.toolkit.folder import plainly_named, shell_exports

MAKEFILE = """
all: by_nvcc by_gcc by_habit
hello.o: hello.cu
\tnvcc -O2 -I$(CUDA_HOME)/include -c $<
by_nvcc: hello.o
\tnvcc $< -o $@
by_gcc: hello.o
\tgcc $< -L$(CUDA_HOME)/lib64 -lcudart -o $@
by_habit: hello.o
\tg++ -I/absent/cuda/include -include cuda.h -xc++ /dev/null -xnone $< -L/absent/cuda/lib64 -lcudart -lcuda -o $@
"""


def test_a_makefile_builds_after_eval(tmp_path):
    write(tmp_path / "hello.cu", HELLO)
    write(tmp_path / "Makefile", MAKEFILE)
    write(tmp_path / "shlex.py", "raise SystemExit('a file of the project was imported')")
    python, *module = HEDDLE
    script = f'eval "$({shlex.join([python, "-P", *module])} env)" && nvcc --version | grep Heddle && make -s'
    execute(["sh", "-c", script], cwd=tmp_path)
    for program in ("by_nvcc", "by_gcc", "by_habit"):
        assert execute([tmp_path / program], env={"HEDDLE_DEVICE": "cpu"}).stdout == "hello 0\nhello 1\n"


def test_lcudart_serves_a_library_that_lacks_the_runtime_in_any_order(heddle, tmp_path):
    folder = heddle("toolkit").stdout.rstrip("\n")
    write(tmp_path / "lib.c", "#include <cuda_runtime.h>\nint devices() { int n; cudaGetDeviceCount(&n); return n; }")
    write(tmp_path / "main.c", "int devices(); int main() { return 40 + devices(); }")
    execute(["gcc", "-shared", "-fPIC", f"-I{folder}/include", "lib.c", "-o", "lib.so"], cwd=tmp_path)
    execute(["gcc", f"-L{folder}/lib64/stubs", "-lcuda", "-lcudart", "main.c", "./lib.so"], cwd=tmp_path)
    assert execute(["./a.out"], cwd=tmp_path, env={"HEDDLE_DEVICE": "cpu"}, check=False).returncode == 41


def test_the_folder_is_laid_out_like_cuda(heddle):
    folder = Path(heddle("toolkit").stdout.rstrip("\n"))
    assert (folder / "include" / "cuda_runtime.h").is_file()
    assert (folder / "lib64" / "libcudart_static.a").is_file()
    assert 50 <= int(execute([folder / "bin" / "__nvcc_device_query"]).stdout) <= 90
    banner = execute([folder / "bin" / "nvcc", "--version"]).stdout
    assert "Heddle" in banner and "Cuda compiler driver" in banner and "release 12.8" in banner


def test_exports_keep_odd_paths_as_text_and_can_be_repeated(monkeypatch):
    folder = Path("/it's a $(folder)")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{folder}/bin")
    home, path = execute(["sh", "-c", f'{shell_exports(folder)} echo "$CUDA_HOME"; echo "$PATH"']).stdout.splitlines()
    assert home == str(folder)
    assert path.startswith(f"{folder}/bin:") and path.count(str(folder)) == 1


def test_a_path_with_a_space_gets_a_link_where_only_its_owner_can_write(tmp_path):
    (folder := tmp_path / "my cache").mkdir()
    link = plainly_named(folder, tmp_path)
    assert " " not in str(link) and link.resolve() == folder and plainly_named(folder, tmp_path) == link
    link.parent.chmod(0o777)
    assert plainly_named(folder, tmp_path) == folder
