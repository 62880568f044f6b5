"""The random categorization model, its rivals, and how near each comes to a sample."""
