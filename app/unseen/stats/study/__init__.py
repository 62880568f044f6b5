"""Statistics of several samples, in which the sample is the replicate."""
