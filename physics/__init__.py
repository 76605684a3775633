"""The simulation, in SI units with Z up. Nothing in this package imports bpy."""
