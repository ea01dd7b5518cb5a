"""The CUDA C++ twins, compiled by Heddle."""

from pathlib import Path

import heddle as hd
from benchmarks.python import in_heddle


class Contender(in_heddle.Contender):
    def __init__(self, device: str) -> None:
        super().__init__(device)
        with self.context:
            self.module = hd.compile_cuda(Path(__file__).with_name("twins.cu").read_text())

    def launch(self, name, *arguments):
        shape = arguments[-1].shape
        self.module[name][in_heddle.config_for(name, shape)](*arguments, *shape)
