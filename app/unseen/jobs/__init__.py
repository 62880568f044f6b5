"""The record of analyses, and the workers that run them."""
