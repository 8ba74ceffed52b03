"""A profile as a table for the terminal, as a page, and as a file."""
