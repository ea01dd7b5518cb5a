"""What the runtime's headers decide at build time."""

import re
from pathlib import Path

from heddle.paths import INCLUDE

SOURCE = "per_thread.cu"
LEGACY_FILE = str(Path(__file__).parent / "programs" / "legacy_default.cpp")


def test_per_thread_default_stream(build, device, case):
    assert build(SOURCE, device, "--default-stream", "per-thread", LEGACY_FILE).run(case).stdout == "passed\n"


def test_every_call_that_takes_a_stream_has_a_per_thread_twin():
    headers = ["cuda_runtime_api.h", "heddle/graph_api.h", "heddle/texture_api.h"]
    declared = re.findall(r"^\w+ (\w+)\(([^;]*);", "".join((INCLUDE / h).read_text() for h in headers), re.MULTILINE)
    needy = {
        name for name, rest in declared if "cudaStream_t " in rest or name.startswith(("cudaMemcpy", "cudaMemset"))
    }
    twins = set(
        re.findall(r"^HEDDLE_PER_THREAD\((\w+)\)", (INCLUDE / "heddle/per_thread_calls.h").read_text(), re.MULTILINE)
    )
    assert needy - twins == {"cudaStreamDestroy"}


def test_a_missing_feature_is_named_only_where_it_is_called(heddle, tmp_path):
    unused = "#include <cuda_runtime_api.h>\ninline void share(void* p) { cudaIpcGetMemHandle(0, p); }\n"
    (tmp_path / "unused.cpp").write_text(unused)
    (tmp_path / "used.cu").write_text(unused + "int main() { share(0); }\n")
    heddle("cc", "-c", "unused.cpp")
    result = heddle("cc", "-c", "used.cu", check=False)
    assert result.returncode != 0
    feature = "sharing memory or events between processes (CUDA IPC)"
    assert result.stderr == f"used.cu: error: call to 'cudaIpcGetMemHandle': Heddle does not support {feature}\n"


def test_a_programs_own_macros_do_not_reach_the_headers_attributes(heddle, tmp_path):
    macros = "".join(f"#define {name}(a, b, c) 0\n" for name in ("error", "aligned", "section", "annotate"))
    (tmp_path / "old.c").write_text(f"{macros}#include <cuda.h>\n#include <cuda_runtime.h>\nint4 value;\n")
    heddle("cc", "-c", "old.c")
    assert (tmp_path / "old.o").exists()
