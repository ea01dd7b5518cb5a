from pathlib import Path

import pytest
from support.metal import metal_environment, probe_program
from support.programs import execute

from heddle.backend.shader import metal

PRINTER = Path(metal.__file__).parent


@pytest.fixture
def probe():
    def run(*arguments, scenario="", stdin=""):
        return execute([probe_program(), *arguments], env=metal_environment(scenario), stdin=stdin, check=False)

    return run


@pytest.fixture
def shader(probe):
    """Runs statements between the printer's prelude and its entry. Each thread's `result` is printed."""

    def run(body, *, threads=32, threadgroup_bytes=256, scenario="", before=""):
        source = f"""{(PRINTER / "prelude.metal").read_text()}
            constant uint group_threads [[function_constant(0)]];
            {before}
            static void run(const thread Thread& self) {{
              const uint rank = self.rank;
              const ulong words = self.launch[0] | ulong(self.launch[1]) << 32;
              uint result = 0;
              {body}
              GLOBAL(u32, words + 4 * rank) = result;
            }}
            #define LOCAL_WORDS 1
            {(PRINTER / "entry.metal").read_text()}"""
        return probe("run", threads, threadgroup_bytes, scenario=scenario, stdin=source)

    return run
