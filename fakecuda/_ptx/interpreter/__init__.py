"""The interpreter's own back end: the passes that suit its handlers, and the records that it runs."""
