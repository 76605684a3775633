"""From a clip to a closed cycle, and from that cycle to a gait that feet can stand on."""
