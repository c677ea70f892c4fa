"""The scoring rules: a folder for each version, and in it one for each suite."""
