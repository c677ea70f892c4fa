"""From a session to a signed run of its skeleton (docs/reproduce.md). Start at `running.py`."""
