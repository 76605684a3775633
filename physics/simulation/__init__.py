"""A world holds characters, each runs one behaviour at a time, and one loop ticks them all."""
