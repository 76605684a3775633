"""One leg with two joints and a free height, by Lagrangian dynamics: a fast model of what a body can jump."""
