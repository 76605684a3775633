"""Whole shots, from a request to a take."""
