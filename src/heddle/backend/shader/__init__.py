"""One lowering for GPUs that are not NVIDIA's, and its two printers: SPIR-V and Metal."""
