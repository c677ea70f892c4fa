"""The one error of this package, which imports no other."""


class SuiteError(ValueError):
    """A profile or dataset is malformed. The message gives the place and the cause."""
