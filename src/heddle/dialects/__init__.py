"""Small languages, defined with xDSL, whose numerical work runs as Heddle kernels."""
