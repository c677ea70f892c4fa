"""What litmus knows of Claude Code, other than how to drive it."""
