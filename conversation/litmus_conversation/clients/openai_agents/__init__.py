"""What litmus knows of the OpenAI Agents SDK, other than how to drive it."""
