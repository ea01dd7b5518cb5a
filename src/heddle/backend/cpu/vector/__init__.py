"""The vector engine: a gang of threads runs as one, each value a few scalars or a vector, under a lane mask."""
