"""What litmus knows of LangChain, other than how to drive it."""
