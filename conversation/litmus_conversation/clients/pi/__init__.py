"""What litmus knows of pi, other than how to drive it."""
