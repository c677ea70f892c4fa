"""Scoring 1."""
