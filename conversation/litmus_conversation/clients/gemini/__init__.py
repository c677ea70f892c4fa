"""What litmus knows of Gemini CLI, other than how to drive it."""
