"""One module for each section of a result page."""
