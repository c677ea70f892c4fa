"""Recording the continuity suite. Start at `paths.py`."""
