"""The figures that reviewers ask for: richness, coverage and Hill numbers."""
