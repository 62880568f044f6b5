"""Options, results, and the methods run on a sample."""
