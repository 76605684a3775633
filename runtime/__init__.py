"""How work is run: threads, processes, progress and caches. It knows nothing of physics or of Blender."""
