"""Playing a recording back: to any program, or to the client that made it."""
