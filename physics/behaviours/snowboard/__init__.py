"""A board, the snow under it, and a rider who steers it by joint torques alone."""
