"""From a take back to keys on the rig."""
