"""One driver for each client. `base.Client` is the interface; docs/clients.md adds one."""
