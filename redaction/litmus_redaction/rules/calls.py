"""Secrets among the arguments of a call, and those that a browser test types."""

import re
from collections.abc import Iterator

from litmus_redaction.matching import NAME_BYTES, Hit, Rule, before, rule, spelled
from litmus_redaction.rules.values import (
    is_generated,
    is_made_up,
    is_password,
    is_unmistakable,
)

_STRING = r"[\"'](?P<value>[^\s\"',:\]}][^\s\"']{0,300})[\"']"
_OTHER_ARGUMENT = r"(?:[\"'][^\n\"']{0,100}[\"']|[\w.]{1,60})"
_IN_A_STRING = NAME_BYTES + b"!#$%&*+.@^~"

_TYPING = spelled(
    """fill(, fill async(, fill in , fill field(, type(, type text(, type async(, send keys(,
    set value(, enter text(, change(, input text """
)
_VERB = re.compile(rb"(?i)\w++[( ](?:text )?")
_PASSWORD_FIELD = re.compile(
    rb"(?i)pass(?:w|phrase|code|\b)|\bpwd?\b|secret|token|api.?key|\b(?:otp|pin)\b"
)
_LAST_STRING = re.compile(
    rb"[(,:] ?(?:'([^'\"\n]+?)(?:\{enter\})?'|\"([^\"\n]+?)(?:\{enter\})?\")"
    rb"(?:[ })]*+(?:[;\r\n\"]|\Z|\.\w+\(\))|, ?\{| ?\+ ?Keys)|  +([^\s\"]+)(?![^\r\n\"])"
)


def _typed(text: bytes, at: int) -> Iterator[Hit]:
    """What a browser test types into a field whose name, label or selector is telling."""
    if not (verb := _VERB.match(text, at)):
        return
    line_end = text.find(b"\n", at, at + 300)
    typed = _LAST_STRING.search(text, verb.end() - 1, line_end + 1 if line_end > 0 else at + 300)
    if not typed or not typed.lastindex:
        return
    lines = before(text, at, 200).split(b"\n")
    is_chained = lines[-1].strip() in (b".", b"-")
    statement = b"".join(lines[-2:] if is_chained else lines[-1:]) + text[at : typed.start()]
    if _PASSWORD_FIELD.search(statement) and is_password(typed[typed.lastindex]):
        yield Hit("key", *typed.span(typed.lastindex), is_literal=False)


RULES = (
    # The second of a user and a password.
    rule(
        "key",
        "auth(|auth=(|auth = (|login(|loginas(|login_as(|signin(|sign_in(|password(|bind_s(|"
        "wifi.begin(|credential(|credentials(|authenticate(|authentication(",
        rf"[\w=. ]+\( ?{_OTHER_ARGUMENT}, ?{_STRING}",
        accept=is_password,
        is_literal=False,
    ),
    rule(
        "key",
        "connect(|connection(|mysqli(|pdo(",
        rf"\w+\((?:{_OTHER_ARGUMENT}, ?){{2}}{_STRING}",
        accept=lambda value: is_unmistakable(value) or is_made_up(value),
    ),
    rule(
        "key",
        "jwt.sign(|jwt.verify(|jwt.encode(|jwt.decode(|createhmac(",
        rf"[\w.]+\((?:{_OTHER_ARGUMENT}|\{{[^{{}}\n]{{0,200}}\}}), ?{_STRING}",
        accept=is_password,
    ),
    # A user and a password, among the arguments of any call.
    rule(
        "key",
        "admin|root|.com|.org",
        rf"[\w.]+[\"'][,:] ?{_STRING}(?=[)\]}}]|, ?[^\"' ])",
        accept=is_made_up,
        is_literal=False,
    ),
    # What is hashed or checked as a password.
    rule(
        "key",
        "password(|password_hash(|hashpw(|checkpw(|bcrypt.|argon2.",
        rf"[\w.]+\((?:b|\[\]byte\()?{_STRING}",
        accept=is_made_up,
        is_literal=False,
    ),
    # What an SDK's client is made with.
    rule(
        "key",
        "client(|api(|sdk(|credential(|credentials(|.init(|.configure(|algoliasearch(",
        rf"[\w.]+\((?:{_OTHER_ARGUMENT}, ?)?{_STRING}",
        accept=lambda value: is_generated(value, may_be_hex=True),
    ),
    # Java keeps a password in an array.
    rule("key", '".tochararray(', r'(?P<value>[^\s"]+)"', back=_IN_A_STRING, accept=is_made_up),
    # A cipher's key.
    rule(
        "key",
        "fernet(|aes.new(|hmac.new(|secretkeyspec(|newcipher(|secretbox(",
        rf"[\w.]+\((?:b|\[\]byte\()?{_STRING}",
        accept=is_password,
    ),
    rule("key", "identified ", rf"(?i:\w+ (?:with \w+ )?by) {_STRING}", accept=is_password),
    rule("key", "-securestring ", rf"-\w+ (?:-String )?{_STRING}", accept=is_password),
    Rule(_TYPING, _typed),
)
