"""Questions about the intermediate form, which change nothing in it."""
