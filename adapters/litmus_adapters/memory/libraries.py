"""What the arms that wrap a memory library share."""

from importlib import metadata

from litmus_format.errors import Refused
from litmus_suites.gauntlet.dataset import HistoryMessage


def engine(arm: str, *packages: str) -> dict[str, str]:
    """The installed versions, for the report. `arm` is also the name of its extra."""
    try:
        return {"engine": ", ".join(f"{name} {metadata.version(name)}" for name in packages)}
    except metadata.PackageNotFoundError as error:
        raise Refused(
            f"The {arm} arm needs {error.name}. Install litmus with its extra `{arm}`, "
            f"as in `pip install '.[{arm}]'` in a checkout, on Python 3.12 or later."
        ) from None


def as_turn(message: HistoryMessage) -> tuple[str, str]:
    """A role and a text. The libraries know two roles and no dates, so the text has the rest."""
    role = message.role if message.role in ("user", "assistant") else "user"
    dated = f"({message.dated}) " if message.dated else ""
    speaker = "" if message.role == role else f"{message.role}: "
    return role, f"{dated}{speaker}{message.content}"
