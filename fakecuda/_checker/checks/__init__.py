"""The observers that make findings, one for each check."""
