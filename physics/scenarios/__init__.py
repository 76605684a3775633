"""What the body is asked to do. Every scenario shares the controller in `control`."""
