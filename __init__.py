"""Surefoot: physically based character animation for Blender."""
