"""One product at every level: arithmetic, simulators of NVIDIA's and AMD's processors, and a circuit."""
