"""People's names, where their place says what they are: in git's lines, a field or a greeting."""

import re
from collections.abc import Iterator

from litmus_redaction.matching import NAME_BYTES, Hit, Rule, before, compiled, rule, step_back
from litmus_redaction.rules.labels import ASSIGNED, labelled

_LETTER = r"(?:[A-Za-z]|[\xc3-\xd9][\x80-\xbf]|[\xe0\xe1][\x80-\xbf]{2})"
_CAPITAL = r"(?:[A-Z]|\xc3[\x80-\x9e]|[\xc4-\xd0\xd7-\xd9][\x80-\xbf]|[\xe0\xe1][\x80-\xbf]{2})"
_WORD = rf"(?:[A-Z]\.|{_CAPITAL}(?:{_LETTER}|(?:['-]|\xe2\x80\x99){_LETTER})++)"
_PARTICLE = r"(?:(?:van|von|der|den|de|del|della|di|da|dos|du|la|le|bin|ibn|al|el|ter|y)[ -])"
_NEXT_WORD = rf"(?: {_PARTICLE}{{0,2}}{_WORD})"
#: Chinese, Japanese or Korean.
_UNSPACED = r"(?:(?:\xe3[\x81-\x83]|[\xe4-\xed][\x80-\xbf])[\x80-\xbf] ?){1,6}(?<! )"
_END = r"(?![\w(\[\x80-\xdf\xe4-\xed]|\.\w)"
_ANY_NAME = rf"(?:{_PARTICLE}{{0,2}}{_WORD}{_NEXT_WORD}{{0,4}}+|{_UNSPACED}){_END}"
_FULL_NAME = rf"(?:{_WORD}{_NEXT_WORD}{{1,4}}+|{_UNSPACED}){_END}"

#: What follows these is a person's name, or a part of one.
_OF_A_NAME = """first name, last name, middle name, given name, family name, maiden name, surname,
    sn:, forename, fname, lname, legal name, real name, user.name, author name, committer name,
    cardholder, cardholder name, card holder, holder name, account holder, name on card,
    customer name, patient name, employee name, contact name, person name, passenger name,
    guest name, student name, recipient name, billing name, sender name, owner name, member name,
    vorname, nachname, prénom, prenom, nom de famille, apellido, apellidos, nombre completo,
    sobrenome, nome completo, cognome, achternaam, voornaam, nazwisko, фамилия, фио, 姓名, 氏名,
    성명"""
_INTRODUCTIONS = """my name is, my name's, full name is, her name is, his name is, ich heiße,
    mein name ist, je m'appelle, me llamo, mi nombre es, meu nome é, me chamo, mi chiamo,
    mijn naam is, nazywam się, меня зовут, 我叫, 我的名字是"""
#: What follows these is one, if it has two words.
_OF_A_PERSON = """full name, display name, nombre, nome, nom, naam, owner, sender, author,
    author__, committer, tagger, maintainer, assignee, reporter, reviewer, signed-off-by,
    authored-by, reviewed-by, reported-by, tested-by, acked-by, created by, modified by,
    approved by, requested by, customer, patient, employee, passenger, applicant, logged in as,
    signed in as, beneficiary, recipient, emergency contact, next of kin, bill to, ship to, attn,
    gecos"""
#: What follows these is one, if other details of a person are near.
_OF_ANYTHING = """name, cn:, fn:, contact, user, manager, имя, 名前, 이름"""

_DETAILS = re.compile(
    rb"(?i)e-?mail|\w@[\w-]+\.[a-z]{2}|phone|mobile|birth|\bdob\b|\bssn\b|passport|customer|patient"
    rb"|employee|passenger|billing_|shipping|\[user\](?!:)|\buser\"?: ?[{\n]|author\b|profile\""
    rb"|person|vcard|\btel[:;]|\bage[=:]|user\(|\bdn: "
    rb"|\"(?:login|sub|age|username|gender|admin|member)\""
    rb"|address\"|street|salary|\biban|cardh|card_"
)
#: A form's own labels, types, organisations, and programs.
_NO_PERSON = re.compile(
    rb"(?i)\b(?:\w*name|first|last|full|your|the|this|enter|string|str|text|none|null|true|false"
    rb"|optional|required|unknown|anonymous|n/a|not|tests|user|users|admin|default"
    rb"|inc|llc|ltd|gmbh|corp|corporation|company|foundation|software|project|team|group|labs?|org"
    rb"|authors|contributors|developers|maintainers|community|support|services?|systems?|security"
    rb"|bot|actions?|github|gitlab|google|microsoft|amazon|claude|codex|gemini|copilot|dependabot"
    rb"|renovate|jenkins|ci|api|app|server|client|database|build|deploy|release|run|install|setup"
    rb"|send|create|update|get|check|set|email|phone|address|number|id|account|customer|order|data"
    rb"|portal|dashboard|plan|pro|report|form|field|page|list|manager|details|success|error"
    rb"|publish|upload|download|checkout|lint|cache|start|add|new|open|flash|mini|model|studio|code"
    rb"|read|write|file|platform|engineering|operations|office|department)\b"
)
_NEAR = 200
_BEFORE_ADDRESS = rf"(?<![\w\x80-\xff])(?P<value>{_FULL_NAME}|(?<=\"){_WORD}, {_ANY_NAME})[\"']? \Z"
_ADDRESS = r"[<(](?!no-?reply@)[\w.+-]{1,64}@[\w-]{1,63}\.[A-Za-z][\w.-]{1,99}[>)]"


def _is_person(value: bytes) -> bool:
    return not _NO_PERSON.search(value)


def _is_named(text: bytes, at: int, span: tuple[int, int]) -> bool:
    """A lone word without quotes may be a type or a constant, unless it ends its line or cell."""
    start, end = span
    value = text[start:end]
    if b" " not in value and before(text, start, 1) not in (b'"', b"'"):
        is_code = re.search(rb"[a-z][A-Z]\w+[A-Z]|Field|Str|Type", value) or value.isupper()
        if is_code or not compiled(r" *(?:[\r\n\"|<,&]|\Z)").match(text, end):
            return False
    if value.isupper() and before(text, start, 2)[:1].isalpha():
        return False  # a licence's capitals
    return _is_person(value) and text[end : end + 2] != b'":'


def _is_introduced(text: bytes, at: int, span: tuple[int, int]) -> bool:
    return _is_person(text[slice(*span)])


def _is_among_details(text: bytes, at: int, span: tuple[int, int]) -> bool:
    if compiled(r"[A-Za-z]_?\Z").search(before(text, at, 2)):
        return False  # the name of a file, a product or a step
    near = text[max(at - _NEAR, 0) : at + _NEAR]
    return _is_named(text, at, span) and bool(_DETAILS.search(near))


def _before_address(text: bytes, at: int) -> Iterator[Hit]:
    """`Name <address>`, as in git and in mail."""
    start = step_back(text, at, NAME_BYTES + b".+") - 1
    if start > 0 and compiled(_ADDRESS).match(text, start):
        name = compiled(_BEFORE_ADDRESS).search(text, max(start - 80, 0), start)
        if name and _is_person(name["value"]):
            yield Hit("name", *name.span("value"))


def _in_shortlog(text: bytes, at: int) -> Iterator[Hit]:
    line = compiled(r"[^\n]{0,80}").match(text, at)
    author = compiled(rf"\n +\d+[\t ]+(?P<value>{_ANY_NAME})?[^\n\"]*")
    while line and (line := author.match(text, line.end())):
        if line["value"] and _is_person(line["value"]):
            yield Hit("name", *line.span("value"))


def _after(cues: str, lead: str, rest: str = "") -> Rule:
    return rule("name", cues, rf"{lead}(?P<value>{_FULL_NAME}){rest}", accept=_is_person)


def _shaped(shape: str, pattern: str) -> Rule:
    return rule("name", "", pattern, accept=_is_person, shape=shape)


RULES = (
    *labelled("name", _OF_A_NAME, _ANY_NAME, _is_named, ASSIGNED),
    *labelled("name", _INTRODUCTIONS, _ANY_NAME, _is_introduced, " ?"),
    *labelled("name", _OF_A_PERSON, _FULL_NAME, _is_named, ASSIGNED),
    *labelled("name", _OF_ANYTHING, _FULL_NAME, _is_among_details, ASSIGNED),
    *labelled("name", _OF_A_NAME, r"(?<=\")[a-z]{2,20}(?: [a-z]{2,20})?(?=\")", _is_named, '": ?"'),
    Rule(("@",), _before_address),
    # In git's own lines a name may be any text.
    rule(
        "name",
        "author: |commit: |committer: |tagger: |-by: ",
        rf"[\w-]+: +(?P<value>[^\s<\"\[][^\n<\"\[]{{0,80}}?) {_ADDRESS}",
        accept=_is_person,
    ),
    _after("mr |mr. |mrs |mrs. |ms. |dr. |herr |frau |dear ", r"(?<!\w)[A-Z]\w+\.? "),
    _after("i'm |i am |this is ", r"(?<!\w)(?:I'm|I am|[tT]his is) ", r"(?=,| from | here| and )"),
    _after(
        "regards,|sincerely,|thanks,|cheers,|best,|grüße",
        r"[^\s,]+,?\r?\n\s{0,4}",
        r"(?![^\r\n\"])",
    ),
    # `git blame`, and `git shortlog`.
    _shaped(
        r"\([A-Z\x80-\xff][^\n()\d]{3,60} \d{4}-\d\d-\d\d ", rf"\((?P<value>{_ANY_NAME}) +\d{{4}}-"
    ),
    Rule(("shortlog",), _in_shortlog),
    # A commit on one line, and the line of a user in /etc/passwd.
    _shaped(
        r"\b[0-9a-f]{7,12}(?: -| ?\|)? ?[A-Z][a-z]+ [A-Z]",
        rf"\w+(?: -| ?\|)? ?(?P<value>{_FULL_NAME})(?=,? ?\|? ?\(?(?:\d+ \w+ ago|\d{{4}}-\d\d))",
    ),
    _shaped(
        r"\b[0-9a-f]{7,12}\W{1,3}\d{4}-\d\d-\d\d\W{1,3}[A-Z]",
        rf"\w+\W+[\d-]{{10}}\W{{1,3}}(?P<value>{_FULL_NAME})(?=  |\t| ?[|:<]| - )",
    ),
    _shaped(r", [A-Z][a-z]+ [A-Z][a-z]+ wrote:", rf", (?P<value>{_FULL_NAME})"),
    _after("ago) <", r"ago\) <", ">"),
    _after(":x:", r":x:\d{3,}:\d+:", "(?=[,:])"),
)
