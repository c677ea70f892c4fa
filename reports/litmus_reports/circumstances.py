"""The sentence that dates a recording, which every suite's reproducing command comes with."""

from datetime import UTC, datetime

from litmus_format.cassette import Cassette


def recorded_with(cassette: Cassette, *programs: str) -> str:
    """When and where a cassette was recorded, and with what besides litmus."""
    setup = cassette.setup
    names = " and ".join([*programs, f"litmus {setup.litmus}".strip()])
    platform = f" on {setup.platform}" if setup.platform else ""
    return f"Recorded on {_date(cassette.opening.started)} with {names}{platform}."


def _date(seconds: int) -> str:
    try:
        return datetime.fromtimestamp(seconds, UTC).date().isoformat()
    except (OverflowError, OSError, ValueError):
        return "an unknown date"
