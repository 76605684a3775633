"""How work is run: time slices, worker processes, progress and caches. It knows nothing of physics or of Blender."""
