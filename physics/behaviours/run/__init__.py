"""Running, and any other cycle that is not a forward walk."""
