"""Storing and checking bytes: cassettes, seals and keys. docs/format.md is the specification."""
