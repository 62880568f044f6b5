"""One detector for each program's format. It gives None for any other file, and what it recognises is certain."""
