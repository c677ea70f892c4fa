"""One driver for each client. `base.Client` is the interface; see docs/api.md."""
