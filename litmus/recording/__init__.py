"""Making a run: of clients, of memory arms, or of any command."""
