"""What an audit adds to the account of a session that is in a cassette."""

from collections.abc import Sequence
from typing import NamedTuple

from litmus_reports.document import Command


class Audited(NamedTuple):
    #: Who signed it, what was redacted and the like, each under a label.
    rows: Sequence[tuple[str, str]]
    #: The command with which a reader checks that.
    check: Command
