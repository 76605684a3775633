"""Blender's own data: actions, keys, rigs and objects, read into arrays and written back."""
