"""Samples compared at equal size and at equal coverage."""
