"""The tensor cores' instructions."""
