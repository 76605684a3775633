"""Sidebar layout."""
