"""What a character can do. No behaviour imports another."""
