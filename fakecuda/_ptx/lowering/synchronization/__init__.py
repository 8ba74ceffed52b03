"""Barriers and warp collectives."""
