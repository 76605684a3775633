"""From recognised bones to a physical body and its walk cycle."""
