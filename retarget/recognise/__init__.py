"""Which bone is which."""
