"""Devices, their contexts and limits, and which context is current."""
