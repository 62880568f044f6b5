"""Statistics on a frequency table, in NumPy and SciPy alone."""
