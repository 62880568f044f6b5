"""Results to sentences, tables and HTML."""
