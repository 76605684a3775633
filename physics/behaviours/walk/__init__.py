"""Walking and standing: a gait, footsteps, the reference motion through them, and balance."""
