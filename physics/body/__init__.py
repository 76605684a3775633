"""A character's physical counterpart: its segments, masses, joints and feet."""
