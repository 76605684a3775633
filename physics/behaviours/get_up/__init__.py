"""Getting up: roll face down, push up to hands and knees, and rise by way of one knee."""
