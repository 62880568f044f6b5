"""Groups of samples compared by diversity, with the sample as the replicate."""
