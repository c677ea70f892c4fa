"""Cassettes, seals, redaction and the model APIs. docs/format.md is the specification."""
