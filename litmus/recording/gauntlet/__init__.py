"""Recording the gauntlet. Start at `arms.py`."""
