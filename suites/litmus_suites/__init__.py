"""Fixtures, datasets and scoring rules, as pure functions of a seed."""
