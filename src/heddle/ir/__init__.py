"""Heddle IR: a small typed SSA form."""
