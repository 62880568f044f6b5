"""Bytes to named samples, with an account of what was read."""
