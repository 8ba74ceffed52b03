"""Instructions on one lane that are more than one entry of the lane table."""
