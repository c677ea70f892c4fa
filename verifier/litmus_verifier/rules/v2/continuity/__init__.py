"""Scoring one path of the continuity suite."""
