"""How a client's or an arm's session can end early. None of these reaches the user as an error."""


class ClientError(Exception):
    """The client hung, died or spoke another protocol. Its path cannot go on."""


class TurnFailed(ClientError):
    """The client says that a turn or a compaction failed. It is still running."""


class Cancelled(Exception):
    """The run is stopping."""
