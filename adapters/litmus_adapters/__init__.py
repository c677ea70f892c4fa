"""What litmus tests: coding-agent clients, and memory arms."""
