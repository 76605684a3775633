"""Footsteps, the reference motion through them, balance, and joint torques."""
