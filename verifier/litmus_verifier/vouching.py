"""What a report says besides the result: whom it names, and how a loss came about.

The set-up names the client's version and the model, but it also has folders, so nearly every copy
replaces it. The recorder therefore writes each name again, as a note of its own. The seal covers a
part through its salted commitment, so such a note is the recorder's word unless it is replaced,
and a name that is withheld cannot be guessed.
"""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from litmus_format.cassette import Cassette
from litmus_format.edits import PLACEHOLDER, WITHHELD
from litmus_verifier.findings import MARK, CassetteFinding
from litmus_verifier.rules.score import Score

NOTES = ("client-version", "model", "settings", "causes")


def notes_for(cassette: Cassette, score: Score) -> dict[str, object]:
    """What the recorder vouches for, by the name of its note."""
    setup = cassette.setup
    names = setup.client_version or "", setup.model or ""
    values = *names, _settings(cassette, score), _causes(score)
    return dict(zip(NOTES, values, strict=True))


def _settings(cassette: Cassette, score: Score) -> list[str]:
    """What tells two columns of one client, or two arms of one kind, apart."""
    files = cassette.setup.client_files
    others = files.sha256 if files else None, score.conditions.get("label")
    return [*cassette.setup.client_config, *filter(None, others)]


def _causes(score: Score) -> list[Any]:
    """All that a headline or a table says of each fact, and that its sealed result does not."""
    causes: list[Any] = []
    for field in score.fields:
        way = field.way
        causes.append([field.name, way.given, way.shown, way.summarised, way.delivered])
    for loss in score.losses:
        causes.append([loss.facts, loss.cut, loss.change, loss.by_server])
    return causes


def swapped_name(cassette: Cassette, score: Score) -> str | None:
    """What a redactor did that it may not. A model's name may be withheld."""
    setup = cassette.setup
    for note, said in (("client-version", setup.client_version), ("model", setup.model)):
        if not cassette.note_parts(note):
            continue
        if note == "model" and _is_withheld(said):
            continue
        if _is_replaced(cassette, note) or cassette.note(note, str) != (said or ""):
            return f"the {note.replace('-', ' ')} is not the one that was sealed"
    is_vouched = cassette.note_parts("settings") and not _is_replaced(cassette, "settings")
    if is_vouched and not _holds(cassette, "settings", _settings(cassette, score)):
        return "the settings are not those that were sealed"
    return None


def as_vouched(
    found: CassetteFinding, cassette: Cassette, score: Score, is_read_anew: bool
) -> CassetteFinding:
    """With no more than the recorder vouches for.

    `is_read_anew` says that the rules read a replaced part.
    """
    if not cassette.replaced:
        return found
    if cassette.note_parts("model") and _is_withheld(found.model):
        # What is left of it is not vouched for.
        circumstances = found.circumstances and replace(found.circumstances, model=WITHHELD)
        found = replace(found, model=WITHHELD, circumstances=circumstances)
    if (
        is_read_anew
        and cassette.note_parts("causes")
        and not _holds(cassette, "causes", _causes(score))
    ):
        losses = (replace(loss, cut=None, change=None, by_server=False) for loss in found.losses)
        found = replace(found, losses=tuple(losses))
    if set(cassette.redactors) == {cassette.signer}:
        return found  # whatever it says, the recorder has signed
    doubts = (*found.rests_on_replaced, *_unvouched(cassette, score, is_read_anew))
    if "settings" in doubts and (label := found.conditions.get("label")):
        # Arms are pooled and shown under this one text.
        found = replace(found, conditions=found.conditions | {"label": label + MARK})
    return replace(found, rests_on_replaced=doubts)


def _unvouched(cassette: Cassette, score: Score, is_read_anew: bool) -> Iterator[str]:
    is_set_up_anew = _is_replaced(cassette, "setup")
    if is_set_up_anew and not cassette.note_parts("model"):
        yield "names"
    if cassette.note_parts("settings"):
        has_settings_anew = _is_replaced(cassette, "settings")
    else:
        is_anew = is_set_up_anew or _is_replaced(cassette, "conditions", "adapted")
        has_settings_anew = is_anew and bool(_settings(cassette, score))
    if has_settings_anew:
        yield "settings"
    if score.fields and is_read_anew and not _holds(cassette, "causes", _causes(score)):
        yield "cause"


def _holds(cassette: Cassette, note: str, derived: list[Any]) -> bool:
    return not _is_replaced(cassette, note) and cassette.note(note, list[Any]) == derived


def _is_replaced(cassette: Cassette, *notes: str) -> bool:
    return any(cassette.replaced.intersection(cassette.note_parts(note)) for note in notes)


def _is_withheld(name: object) -> bool:
    return isinstance(name, str) and bool(PLACEHOLDER.search(name))
