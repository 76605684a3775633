"""What every behaviour builds on: the equations of motion, tasks, supports and the whole-body solver."""
