"""Graphs: their structure, their nodes and those nodes' parameters, and running them."""
