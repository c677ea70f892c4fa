"""What litmus knows of GitHub Copilot CLI, other than how to drive it."""
