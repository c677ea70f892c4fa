"""Profiles, scenarios and datasets, as data and as pure functions of a seed."""
