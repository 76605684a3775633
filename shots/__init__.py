"""One module for each public call: it reads the scene, simulates, and bakes. api.py re-exports them."""
