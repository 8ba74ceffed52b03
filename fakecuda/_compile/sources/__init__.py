"""What a compilation reads: the source, the user's headers, and where they were sought."""
