"""The nvcc command line, host compile and link, and the toolkit folder."""
