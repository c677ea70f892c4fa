"""Finding the newest session of the current folder, among those that the clients keep."""

import glob
import os
import re
from hashlib import sha256
from pathlib import Path

from litmus_conversation.habits import Habits
from litmus_conversation.session_files.files import recognise_if_readable
from litmus_conversation.session_files.reading import HABITS
from litmus_format.errors import Refused
from litmus_format.limits import Limits

# A client shortens a longer name, and adds a hash.
_LONGEST_NAME = 200


def newest_session(limits: Limits) -> Path:
    folder = Path.cwd()
    clients = [habits for habits in HABITS.values() if habits.sessions]
    kept = [(path, habits) for habits in clients for path in _kept_by(habits, folder)]
    for path, habits in sorted(kept, key=lambda item: _modified(item[0]), reverse=True):
        if _is_of(folder, path, habits, limits):
            return path
    homes = ", ".join(str(_home(habits)) for habits in clients)
    raise Refused(
        f"No session of {folder} was found in {homes}. Name a session file or a cassette. "
        "For opencode, write one with `opencode export SESSION > session.json`."
    )


def _home(habits: Habits) -> Path:
    variable, _, below = habits.home_variable.partition("/")
    if moved := os.environ.get(variable):
        return Path(moved, below)
    return Path.home() / habits.home


def _kept_by(habits: Habits, folder: Path) -> list[Path]:
    name = _dashed(str(folder), habits)
    pattern = glob.escape(name[:_LONGEST_NAME]) + ("*" if name[_LONGEST_NAME:] else "")
    return list(_home(habits).glob(habits.sessions.format(folder=pattern)))


def _is_of(folder: Path, path: Path, habits: Habits, limits: Limits) -> bool:
    recognised = recognise_if_readable(path, limits)
    if not recognised or recognised.heading.delegated:
        return False
    said = recognised.heading.folder
    if said in (str(folder), sha256(os.fsencode(folder)).hexdigest()):
        return True
    if "{folder}" not in habits.sessions:
        return False
    # It is filed under this folder's name, and names another folder. It is that one's only if the
    # two are filed under one name, as `a-b` and `a/b` are.
    return _dashed(said, habits) != _dashed(str(folder), habits)


def _dashed(folder: str, habits: Habits) -> str:
    return re.sub(habits.dashed, "-", folder)


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0
