"""Cutting what a user typed into statements, and telling a rule from a passing request."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from litmus_conversation.threads import Entry
from litmus_explain.words import Words, values_in, words_of

Kind = Literal["rule", "correction", "value", "request"]

_FENCED = re.compile(r"(?s)```.*?(?:```|\Z)")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+(?:\[[ x]\] )?")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!etc\.)(?<! vs\.)\s+|(?<=[。\uff01\uff1f])"
)
_CLAUSE_END = re.compile(r"[,;:()]\s|\s[-\u2013\u2014(]\s?|\s(?:because|since|so that|otherwise)\s")
#: A line of a log, a terminal or a stack trace, or one that is quoted.
_PASTED = re.compile(
    r"""\s*(?:[$>➜\u276f|{}#]|\[[^\]]*\]|at\s\S+.*:\d|File\s"|Traceback|\d{4}-\d\d-\d\d|\d\d:\d\d
    |\d+\s{2,}|(?:npm\s)?(?:ERR|WARN|INFO|DEBUG|FATAL|FAIL|PASS)|E\s{2,}|\S+:\d+[:)]
    |[\w.]*(?:[Ee]rror|Exception|[Ww]arning|fatal|hint|panic)(?:\[\w+\]|\s\w+)?:|//|\*\*\s\()""",
    re.VERBOSE,
)
_CODE = re.compile(r"[;{}]\s*\Z|\A(?:\t| {4})|=>|\w\(.*\)\s*[:{]\s*\Z")
_LOGGED = re.compile(r"\D*+\d.*(?<![.!?])")
_SHORTEST_LOG = 10
_SHORTEST_WRAPPED = 60
# Where a line of a message is longer, or a message has more, it was not typed.
_LONGEST_STATEMENT = 600
_MOST_STATEMENTS = 80
# In a longer message, numbers are more likely data than something to keep in mind.
_MOST_WITH_VALUES = 25

_CLAUSE_START = r"(?:^|[,;:(] ?|\b(?:and|but|so|please|just|also) )"
_NOT_A_RULE = "know|think|see|worry|mind|forget|care|understand"


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


# These read a sentence in lower case, with plain apostrophes.
_FORBIDS = _any_of(
    rf"{_CLAUSE_START}(?:do not|don'?t|never) (?!{_NOT_A_RULE})",
    r"\b(?:must|should|shall|may|can|to) (?:not|never)\b|\b(?:mustn|shouldn)'?t\b",
    r"\b(?:i|we) (?:do not|don'?t|never) (?:want|use|allow)\b",
    r"^(?:avoid|no more|stop \w+ing)\b|^no [\w-]+(?: [\w-]+){0,4}[.!]?$",
    r"\b(?:under no circumstances|not allowed|off.limits|forbidden)\b",
    r"\b(?:nunca|jamais|niemals|никогда)\b|不要|禁止|ないで",
)
_REQUIRES = _any_of(
    rf"{_CLAUSE_START}(?:we )?(?:always|only|make sure|ensure|keep in mind)\b",
    r"^remember\b|\bmust\b|\b(?:has|have|needs?) to (?:stay|remain)\b|\bshould (?:always|only)\b",
    r"\b(?:from now on|going forward|at all times|don'?t forget)\b",
    r"\bi(?:'d| would)? (?:prefer|only want)\b",
    r"^(?:\w+ )?(?:important|rule|constraint|requirement)s?\b[^:]{0,24}:",
    r"^(?:use|keep|leave|stick|deploy|push|write)\b.*\b(?:only|not|never|instead of|rather than)\b",
    r"^(?:keep|leave)\b.*\b(?:unchanged|untouched|alone|as is|under|below)\b",
    r"\b(?:siempre|toujours|immer|всегда)\b|必须|必ず",
)
_CORRECTS = _any_of(
    r"^(?:no[,.!]|nope\b|wrong\b|actually\b|correction\b|that'?s (?:not|wrong))",
    r"\bi (?:said|meant|told you|asked you)\b|\bscratch that\b",
)


@dataclass(eq=False)
class Statement:
    text: str
    line: int
    #: Its message's position in the thread, and its window. An export may be all on one line.
    order: int
    window: int
    kind: Kind
    words: Words
    #: The words of the clause that makes it a rule, if that can stand alone; or else all.
    gist: Words
    forbids: bool
    values: list[str]


def statements_in(typed: str, entry: Entry, order: int) -> list[Statement]:
    statements = []
    after_a_bare_no = False
    sentences = list(islice(_sentences(typed), _MOST_STATEMENTS))
    for sentence in sentences:
        words, kind = words_of(sentence), _kind(sentence)
        if kind == "value" and len(sentences) > _MOST_WITH_VALUES:
            kind = "request"
        fewest_words = 1 if kind in ("rule", "value") else 2
        if len(words.all) < fewest_words:
            after_a_bare_no = kind == "correction"
            continue
        if after_a_bare_no and kind == "request" and not sentence.endswith("?"):
            kind = "correction"
        after_a_bare_no = False
        forbids = kind == "rule" and bool(_FORBIDS.search(_plain(sentence)))
        gist = _gist(sentence, words) if kind == "rule" else words
        values = values_in(sentence)
        statements.append(
            Statement(sentence, entry.line, order, entry.since, kind, words, gist, forbids, values)
        )
    return statements


def is_a_rule(sentence: str) -> bool:
    return _kind(sentence) == "rule"


def split_sentences(line: str) -> list[str]:
    return [sentence for sentence in map(str.strip, _SENTENCE_END.split(line)) if sentence]


def _sentences(typed: str) -> Iterator[str]:
    for paragraph in re.split(r"\n\s*\n", _FENCED.sub("\n\n", typed)):
        for line in _typed_lines(paragraph):
            sentences = split_sentences(line)
            yield from (text for text in sentences if len(text) <= _LONGEST_STATEMENT)


def _typed_lines(paragraph: str) -> list[str]:
    """Wrapped lines are joined. From a pasted line on, the paragraph is not the user's."""
    lines: list[str] = []
    for line in _without_a_log(paragraph.splitlines()):
        text = _BULLET.sub("", line)
        is_heading = re.match(r"#{1,4} \w", text)
        if not is_heading and (_PASTED.match(text) or _CODE.search(text[:_LONGEST_STATEMENT])):
            break
        starts_mid_sentence = text == line and text[:1].islower()
        if starts_mid_sentence and lines and len(lines[-1]) > _SHORTEST_WRAPPED:
            lines[-1] += f" {text.strip()}"
        elif not is_heading:
            lines.append(text.strip())
    return lines


def _without_a_log(lines: list[str]) -> list[str]:
    """Many lines that each have a number, and are no sentences, were printed by something."""
    logged = {line for line in lines if _LOGGED.fullmatch(line) and not _BULLET.match(line)}
    if len(logged) < _SHORTEST_LOG:
        return lines
    return [line for line in lines if line not in logged]


def _kind(sentence: str) -> Kind:
    plain = _plain(sentence)
    if plain.endswith(("?", "\uff1f")):
        return "request"
    if _FORBIDS.search(plain) or _REQUIRES.search(plain):
        return "rule"
    if _CORRECTS.search(plain):
        return "correction"
    return "value" if values_in(sentence) else "request"


def _gist(sentence: str, words: Words) -> Words:
    clauses = [clause for clause in _CLAUSE_END.split(sentence) if is_a_rule(clause.strip())]
    gist = words_of(" ".join(clauses))
    return gist if len(gist.all) >= 2 else words


def _plain(sentence: str) -> str:
    return sentence.lower().replace("*", "").replace("\u2019", "'")
