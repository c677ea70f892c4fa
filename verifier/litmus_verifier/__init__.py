"""Checks evidence, and derives verdicts from recorded bytes alone. Start at `audit`."""
