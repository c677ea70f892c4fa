"""How much of what is secret `redact` removes, and how much of what is harmless it leaves."""
