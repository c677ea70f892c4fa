"""The continuity suite's part of a report."""
