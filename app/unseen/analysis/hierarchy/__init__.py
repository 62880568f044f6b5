"""Results by level and by branch, where labels are paths."""
