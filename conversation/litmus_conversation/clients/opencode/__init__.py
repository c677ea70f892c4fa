"""What litmus knows of opencode, other than how to drive it."""
