"""The tensor-core ops as vector code, in which a register is a vector of the warp's 32 lanes. Both engines use it."""
