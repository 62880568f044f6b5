"""The Pitman-Yor prediction, beside those of Turing and of Good and Toulmin."""
