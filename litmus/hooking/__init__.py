"""The hook that gives the user's words back to an agent after a compaction (docs/fixes.md)."""
