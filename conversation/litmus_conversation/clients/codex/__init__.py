"""What litmus knows of Codex, other than how to drive it."""
