"""Telling by its shape what a user pasted from what they typed.

A log, a stack trace or a document is folded to one line. So is long prose about code in which
nobody speaks or gives an order, as a review bot writes it. All else stays as it was typed.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from litmus_explain.words import is_english

#: Up to this many characters, quoting a paste costs less than folding a person's words would.
_SHORT = 300
_LONGEST_PLAIN = 1200
_LONGEST_LIST = 2000
_LONGEST_TYPED = 4000
_LONGEST_REMARK = 100
_MOST_CODE_LINES = 8
_FEWEST_LOG_LINES = 15
_OPENING = 60

#: A fenced block, a sentence or the rest of a line, with the space after it.
_PIECE = re.compile(r"(?s:```.*?(?:```|\Z))\s*?(?:\n|\Z|(?=\S))|(?:(?!```).)+\n?|\n")
_SENTENCE = re.compile(r".+?(?:(?<![\d.])[.!?] +|\Z)", re.S)
_BULLET = re.compile(r"\s*(?:[-*•]|\w{1,2}[.)])\s")
_HEADING = re.compile(r"(?m)^#{1,4} \S")
_PRINTED = re.compile(
    r"""\s{2,}+(?![-*•]\s|\w{1,2}[.)]\s)\S|\s*(?:[$>➜\u276f|{}⏺⎿●✻✓✗│├└─]|[=+-]{3}|//|@@|\[(?!Image)[^\]]*\]|\[?\{?"[\w-]+":|</?\w+>\s*\Z
    |at\s\S.*:\d|File\s"|Traceback|\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d|\S+:\d+[:)]|\S+@\S+.*[$%]\s
    |(?:npm\s)?(?:ERR|WARN|INFO|DEBUG|FATAL|FAIL|PASS)|(?:commit\s)?[0-9a-f]{7,40}\b
    |(?:[\w.]*(?:[Ee]rror|Exception|[Ww]arning|fatal|hint|panic)(?:\[\w+\])?|Author|Date):)""",
    re.VERBOSE,
)
#: Columns, a terminal's padding, or the end of a line of code.
_LAID_OUT = re.compile(r"\S(?:\t|\s{3}\s*+\S|\s{5})|[;{}]\s*+\Z")
#: Somebody speaks, asks or gives an order.
_VOICE = re.compile(
    r"""(?<![\w/.-])(?:[Ii](?![./])|[Ww]e|[Mm]y|me|[Oo]ur|[Yy]our?|[Ll]et'?s|[Pp]lease)\b(?![/-])
    |\w\s?\?\W*\Z
    |\A\W*(?i:never|always|do\snot|don't|only|use|keep|make|avoid|remember|from\snow|no,)\s""",
    re.VERBOSE,
)
#: It announces somebody else's text.
_INTRODUCTION = re.compile(
    r"(?i)\b(?:feedback|comments?|review|errors?|output|logs?|message|e?mail|says?|said|wrote"
    r"|got|getting)\b[^\n]{0,80}:\s*\Z"
)
_CODE_NAME = re.compile(r"`|[a-z][A-Z]|\w_\w|\w\(|\w/\w+[/.]\w|\w\.[a-z]{2,4}\b|\s[-.]-?\w|\*\*")

Shape = Literal["voice", "plain", "printed", "blank"]


class _Piece(NamedTuple):
    text: str
    shape: Shape


class Folded(NamedTuple):
    #: The message, with a line in square brackets for each paste.
    text: str
    #: The stretches between its pastes.
    typed: list[str]


def fold(message: str) -> Folded:
    pieces = list(_pieces(message))
    is_pasted = _find_pastes(pieces)
    _absorb_islands(pieces, is_pasted)
    lines, typed = [], []
    room = _LONGEST_TYPED
    for pasted, run in groupby(zip(pieces, is_pasted, strict=True), key=lambda pair: pair[1]):
        text = "".join(piece.text for piece, _ in run).strip()
        if text and pasted:
            lines.append(f"[pasted: {_size(text)}]")
        elif text and room > 0:
            typed.append(text[:room])
            lines.append(text if len(text) <= room else f"{text[:room]}… [{_size(text)} in all]")
            room -= len(text)
    if not typed:
        opening = " ".join(message[: 4 * _OPENING].split())[:_OPENING]
        return Folded(f"[pasted: {_size(message)}, from “{opening}…”]", [])
    return Folded("\n".join(lines), typed)


def _pieces(message: str) -> Iterator[_Piece]:
    for at, text in enumerate(_PIECE.findall(re.sub(r"\r\n?", "\n", message))):
        # People type a few words, and paste on the same line.
        may_be_typed = at == 0 and (text[0].islower() or _VOICE.search(text[:_OPENING]))
        if text.isspace():
            yield _Piece(text, "blank")
        elif text.startswith("```"):
            is_short = (
                len(text) <= _SHORT - _LONGEST_REMARK and text.count("\n") <= _MOST_CODE_LINES
            )
            yield _Piece(text, "plain" if is_short else "printed")
        elif _PRINTED.match(text[:_LONGEST_PLAIN]) or (_LAID_OUT.search(text) and not may_be_typed):
            yield _Piece(text, "printed")
        else:
            for sentence in _SENTENCE.findall(text) if len(text) > _SHORT else [text]:
                yield _Piece(sentence, "voice" if _VOICE.search(sentence) else "plain")


def _find_pastes(pieces: list[_Piece]) -> list[bool]:
    is_pasted = [False] * len(pieces)
    document = _document_in(pieces)
    for is_voiced, places in groupby(range(len(pieces)), lambda at: pieces[at].shape == "voice"):
        if is_voiced:
            continue
        for part in _split_off_prose(pieces, list(places)):
            run = [pieces[at] for at in part]
            if _is_generated(run):
                flags = [not _is_a_remark(pieces, at) for at in part]
            else:
                flags = _printed_blocks(run)
            is_pasted[part[0] : part[-1] + 1] = flags
    is_pasted[document.start : document.stop] = [True] * len(document)
    return is_pasted


def _split_off_prose(pieces: list[_Piece], run: list[int]) -> list[list[int]]:
    """The paragraphs before the first printed line and after the last are judged by themselves."""
    printed = [at for at in run if pieces[at].shape == "printed"]
    if not printed:
        return [run]
    start, end = printed[0], printed[-1]
    while start > run[0] and not _ends_a_paragraph(pieces[start - 1], pieces[start]):
        start -= 1
    while end < run[-1] and not _ends_a_paragraph(pieces[end], pieces[end + 1]):
        end += 1
    parts = (range(run[0], start), range(start, end + 1), range(end + 1, run[-1] + 1))
    return [list(part) for part in parts if part]


def _ends_a_paragraph(piece: _Piece, following: _Piece) -> bool:
    return any(each.shape == "blank" or each.text.startswith("```") for each in (piece, following))


def _document_in(pieces: list[_Piece]) -> range:
    """What follows an introduction, or several headings. The last paragraph may be the user's."""
    headings = [at for at, piece in enumerate(pieces) if _HEADING.match(piece.text)]
    start, shortest = len(pieces), _LONGEST_PLAIN
    if pieces and len(pieces[0].text) <= _SHORT and _INTRODUCTION.search(pieces[0].text):
        following = next((piece for piece in pieces[1:] if piece.shape != "blank"), None)
        if following and following.shape != "printed" and not _BULLET.match(following.text):
            start, shortest = 1, _SHORT
    elif len(headings) >= 2:
        start = headings[0]
    end = len(pieces)
    blanks = [at for at in range(start + 1, end) if pieces[at].shape == "blank"]
    if blanks and _length(pieces[blanks[-1] :]) <= _SHORT:
        end = blanks[-1]
    return range(start, end) if _length(pieces[start:end]) > shortest else range(0)


def _length(pieces: list[_Piece]) -> int:
    return sum(len(piece.text) for piece in pieces)


def _is_generated(run: list[_Piece]) -> bool:
    text = "".join(piece.text for piece in run)
    if len(text) <= _SHORT:
        return False
    if any(piece.shape == "printed" for piece in run) or len(text) > _LONGEST_LIST:
        return True
    if sum(map(_is_logged, run)) >= _FEWEST_LOG_LINES:
        return True
    items = [piece.text for piece in run if _BULLET.match(piece.text)]
    if 2 * sum(map(len, items)) > len(text) and "**" not in text:
        return False
    if is_english(text) is False:  # its voice cannot be heard
        return False
    return len(text) > _LONGEST_PLAIN or len(_CODE_NAME.findall(text)) >= 2


def _is_logged(piece: _Piece) -> bool:
    """A line with a number in it, and with neither a bullet nor the end of a sentence."""
    line = piece.text.rstrip()
    return line[-1:].isalnum() and any(map(str.isdigit, line)) and not _BULLET.match(line)


def _is_a_remark(pieces: list[_Piece], at: int) -> bool:
    """A message's short first or last line, which stands apart from the paste beside it."""
    piece = pieces[at]
    if piece.shape != "plain" or len(piece.text) > _LONGEST_REMARK or len(pieces) == 1:
        return False
    if at == 0:
        is_apart = pieces[1].shape in ("blank", "printed")
        return is_apart and (piece.text[0].islower() or not _CODE_NAME.search(piece.text))
    return at == len(pieces) - 1 and pieces[at - 1].shape in ("blank", "printed")


def _printed_blocks(run: list[_Piece]) -> list[bool]:
    """One printed line is something that the user quotes. More are a paste."""
    is_pasted = []
    for shape, same in groupby(run, key=lambda piece: piece.shape):
        texts = [piece.text for piece in same]
        is_block = shape == "printed" and "\n" in "".join(texts).strip()
        if all(text.startswith((" ", "\t")) for text in texts):  # a list or a command, set off
            is_block &= len(texts) > _MOST_CODE_LINES
        is_pasted += [is_block] * len(texts)
    return is_pasted


def _absorb_islands(pieces: list[_Piece], is_pasted: list[bool]) -> None:
    """Between two pastes, only a paragraph of its own is the user's."""
    start = 0
    for pasted, flags in groupby(list(is_pasted)):
        end = start + len(list(flags))
        if not pasted and start > 0 and end < len(pieces):
            opens = _ends_a_paragraph(pieces[start - 1], pieces[start])
            if not (opens and _ends_a_paragraph(pieces[end - 1], pieces[end])):
                is_pasted[start:end] = [True] * (end - start)
        start = end


def _size(text: str) -> str:
    lines = text.count("\n") + 1
    return f"{lines:,} lines" if lines > 2 else f"{len(text):,} characters"
