"""Tracking any clip by joint torques."""
