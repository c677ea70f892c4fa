"""Scoring one arm of the gauntlet."""
