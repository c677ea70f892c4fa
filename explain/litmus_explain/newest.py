"""Finding the newest session of the current folder, among those that the clients keep.

A session is known by the folder that it names, since clients file it in ways that keep changing.
"""

import os
import re
import unicodedata
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from litmus_conversation.habits import Place
from litmus_conversation.session_files import files
from litmus_conversation.session_files.reading import HABITS, SessionIdentity, read_session
from litmus_explain.authorship import users_words
from litmus_format.errors import Refused
from litmus_format.limits import Limits

_WORKTREE = re.compile(r"[/\\]\.claude[/\\]worktrees[/\\].+")
#: A larger file is not opened to see whether anybody spoke in it.
_LARGEST_EMPTY = 20_000


def newest_session(limits: Limits) -> Path:
    """Of this folder or its worktrees; or else of the nearest folder above it in the project."""
    folders = list(_folders_up(Path.cwd()))
    places = [place for habits in HABITS.values() for place in habits.places]
    paths = [
        path for place in places if (home := _home(place)) for path in home.glob(place.sessions)
    ]
    found: dict[tuple[bool, int], Path] = {}
    for path in sorted(paths, key=modified, reverse=True):
        identity = files.recognise_if_readable(path, limits)
        if not identity or identity.heading.delegated:
            continue
        for height, folder in enumerate(folders):
            if _is_of(folder, path, identity.heading.folder):
                found.setdefault((_is_empty(path, identity, limits), height), path)
        if (False, 0) in found:
            break
    if found:
        return found[min(found)]
    homes = ", ".join(dict.fromkeys(str(home) for home in map(_home, places) if home))
    raise Refused(
        f"No session of {folders[0]} was found in {homes}. Name a session file or a cassette. "
        "For opencode, write one with `opencode export SESSION > session.json`."
    )


def modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


def _folders_up(folder: Path) -> Iterator[Path]:
    """To the top of its repository, and never as far as the user's home."""
    yield folder
    for above in folder.parents:
        if os.path.lexists(folder / ".git") or Path.home().is_relative_to(above):
            return
        folder = above
        yield folder


def _home(place: Place) -> Path | None:
    variable, _, below = place.variable.partition("/")
    if moved := os.environ.get(variable):
        return Path(moved, below).expanduser()
    return Path.home() / place.home if place.home else None


def _is_of(folder: Path, path: Path, said: str) -> bool:
    spellings = {unicodedata.normalize(form, str(folder)) for form in ("NFC", "NFD")} | {
        str(folder)
    }
    if any(said == sha256(os.fsencode(each)).hexdigest() for each in spellings):
        return True
    for named in (said, _WORKTREE.sub("", said)):
        if named in spellings or _is_same_folder(named, folder):
            return True
    # It is filed under this folder's name, and names another folder. It is that one's only if the
    # two are filed under one name, as `a-b` and `a/b` are.
    return _slug(path.parent.name) == _slug(str(folder)) != _slug(said)


def _is_same_folder(named: str, folder: Path) -> bool:
    """Through a link, say."""
    try:
        return Path(named).is_absolute() and folder.samefile(named)
    except (OSError, ValueError):
        return False


def _slug(name: str) -> list[str]:
    return re.findall("[A-Za-z0-9]+", name)


def _is_empty(path: Path, identity: SessionIdentity, limits: Limits) -> bool:
    """Gemini CLI leaves such a file beside the session that it resumes."""
    if identity.heading.continues or path.stat().st_size > _LARGEST_EMPTY:
        return False
    session = read_session(identity.format, [files.lines_of(path, limits)], limits)
    return not users_words(session.conversation.main, [identity.format.habits])
