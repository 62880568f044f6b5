"""From bytes, a frame or Python values to a count table: decode, profile, choose a reading, load, finish."""
