"""Watches 256 noisy signals, each of whose mean jumps once, with the machine of regime.yaml."""

from pathlib import Path

import numpy as np

from heddle.dialects.fsl import Machine

STREAMS, LENGTH = 256, 1000

chance = np.random.default_rng(0)
changes, jumps = chance.integers(200, 800, STREAMS), chance.choice([-1.5, 1.5], STREAMS)
signals = chance.normal(0, 0.4, (STREAMS, LENGTH)) + jumps[:, None] * (np.arange(LENGTH) >= changes[:, None])

machine = Machine.read(Path(__file__).with_name("regime.yaml"))
modes = machine.run(signals[..., None].astype(np.float32)).modes
noticed = (modes != machine.states.index("steady")).argmax(axis=1)
delays, verdicts = noticed - changes, [machine.states[mode] for mode in modes[range(STREAMS), noticed]]
print(f"Each change was noticed after {delays.min()} to {delays.max()} samples")
assert delays.min() >= 0
assert verdicts == ["risen" if jump > 0 else "fallen" for jump in jumps]
