"""A model of when a GPU would run each stream's work."""
