"""The texture unit: the table of handles, and the handlers of texture and surface instructions."""
