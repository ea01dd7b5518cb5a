"""What the commands do with a file of Python kernels."""
