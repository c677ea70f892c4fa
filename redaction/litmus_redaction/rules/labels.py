"""Finding what a label such as `phone` or `Nachname` stands for: in code, a table or a sentence."""

from collections.abc import Callable, Iterable
from functools import partial

from litmus_redaction.matching import Hit, Rule, before, compiled, spelled
from litmus_redaction.rules import tables

_SIGNS = r"(?:[ \t\"'`*\])]|\xef\xbc\x9a)"
#: `"…": "`, `='`, `>`, a table's next cell, a setter, and a browser test that fills in a form.
ASSIGNED = (
    rf"{_SIGNS}{{0,40}}+(?:=>|:=|[:=>|(]|(?<=[\"'\])]),(?: with:)?|(?<=[ \t:\x9a])|(?<= [\"'])"
    r"|\.(?:fill|type|send_?[kK]eys|setValue)\()"
    rf"(?:{_SIGNS}{{0,9}}value[\"']? ?[:=])?(?:{_SIGNS}|\[(?=[\"'])){{0,40}}+"
)
_OTHER_THING = (
    r"(?i:order|ticket|error|code|version|port|build|issue|line|commit|invoice|transaction|ref"
    r"|request|job|row|record|rows|records|ending|ends|format|like|example|in|of|than|after|id)\b"
)
#: A few words of any language, of which none brings up something else that has a number.
SAID = (
    rf"(?:[ ,]{{0,2}}(?!{_OTHER_THING})[A-Za-z'\x80-\xff]{{1,40}}+){{0,6}}?"
    r"[.:,?]?(?: [-=])?[ \n]?[\"'`*(]{0,2}"
)
_SUFFIX = (
    r"(?: \([a-z]{2,9}\)|[ _-]?(?i:number|nummer|numero|num|no\b\.?|nr\b\.?|line|input|field)"
    r"|s(?![a-z])|_?\d\b| ?#)*+"
    r"(?!(?<=[A-Za-z])[A-Za-z])"
)

#: Given a text, where the label starts, and the span of a value that fits the pattern.
Check = Callable[[bytes, int, tuple[int, int]], bool]


def labelled(kind: str, labels: str, value: str, check: Check, *gaps: str) -> list[Rule]:
    """For values that fit the pattern `value`, and follow one of the labels after one of `gaps`."""
    following = rf"(?:{'|'.join(gaps)})(?P<value>{value})"
    pattern = rf"{_SUFFIX}(?:(?={tables.HEADS_A_COLUMN})(?P<column>)|{following})"

    def find(length: int, text: bytes, at: int) -> Iterable[Hit]:
        match = compiled(pattern).match(text, at + length)
        if not match or not _starts_a_word(text, at):
            return ()
        spans = [match.span("value")]
        if match["value"] is None:
            cells = tables.cells(text, at, match.end())
            spans = [cell for cell in cells if compiled(value).fullmatch(text, *cell)]
            if not spans and (beside := compiled(following).match(text, match.end())):
                spans = [beside.span("value")]
        return [Hit(kind, *span) for span in spans if check(text, at, span)]

    return [Rule((cue,), partial(find, len(cue.encode()))) for cue in spelled(labels)]


def _starts_a_word(text: bytes, at: int) -> bool:
    """As in `home_phone` and `homePhone`, but not in `microphone`."""
    previous, first = before(text, at, 1), text[at : at + 1]
    if not previous.isalpha() or not first.isalpha():
        return True
    return previous.islower() and first.isupper()
