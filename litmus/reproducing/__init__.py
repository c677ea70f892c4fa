"""From a session to a signed run of its skeleton (docs/explain.md). Start at `running.py`."""
