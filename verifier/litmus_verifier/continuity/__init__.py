"""Scoring one path of the continuity suite, and comparing it with its baseline."""
