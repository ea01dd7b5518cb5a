"""Target-neutral analyses and rewrites of Heddle IR."""
