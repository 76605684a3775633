"""What Surefoot draws over the 3D view. None of it is in the file, or in a render."""
