"""A standing jump: its pose graph, a plan that obeys the laws of motion, and the search that makes it land."""
