"""This package's error. It is not one of litmus's own, since the package imports no other."""


class SuiteError(ValueError):
    """A profile, scenario or dataset is malformed. The message says where, and why."""
