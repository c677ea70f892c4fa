"""Replay: a recorded answer comes back only for a matching request. Nothing is forwarded."""
