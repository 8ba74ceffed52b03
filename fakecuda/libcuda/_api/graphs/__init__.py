"""Graphs: capturing them, their structure, their nodes and those nodes' parameters, and running them."""

from fakecuda.libcuda._api.graphs import capture, execution, nodes, structure, user_objects  # noqa: F401
