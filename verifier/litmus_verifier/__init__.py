"""Checks evidence, derives verdicts from recorded bytes alone, and renders reports.

Start at `audit`.
"""
