"""Graphs: their structure, what their nodes do, capturing them from streams, and running them."""
