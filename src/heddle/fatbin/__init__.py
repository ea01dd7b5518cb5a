"""The fat binary container."""
