"""One module for each thing that a user can click."""
