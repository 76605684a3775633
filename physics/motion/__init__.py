"""Motion as arrays: clips, the cycles that are cut from them, and takes."""
