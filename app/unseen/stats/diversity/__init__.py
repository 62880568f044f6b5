"""Richness, coverage and Hill numbers, for counts of items and for incidence in sampling units."""
