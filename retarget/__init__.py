"""From an armature to a body and a cycle, and from a take back to an action."""
