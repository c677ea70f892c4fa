"""Cassettes in other people's test suites: pytest and vcrpy."""
