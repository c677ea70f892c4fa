"""The subjects under test: coding-agent clients, and memory arms."""
