"""The simulator, and all that is in it besides the characters: the ground and props."""
