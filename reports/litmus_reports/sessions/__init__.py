"""A session's part of a report."""
