"""The names and values that a user may give in a profile or a scenario."""

import re

#: A profile's or a scenario's own name. It is sealed, and so cannot be redacted.
NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")
#: What a client may write differently when it passes a value on, so that it would not be found.
UNFIT_IN_A_VALUE = re.compile(r'[`"\\\x00-\x1f]|^\s|\s$')
