"""The wording that the suites use. It holds no values, so the stand-in may read it."""
