"""The handlers, one module for each family of instructions."""
