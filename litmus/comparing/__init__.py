"""Results and requests beside those of another recording, or beside those that a file expects."""
