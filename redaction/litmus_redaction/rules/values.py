"""Whether the value beside a telling name is a secret, or a placeholder, a label or code."""

import re
from enum import Enum, auto

from litmus_redaction.matching import compiled
from litmus_redaction.rules.languages import PREDICATES
from litmus_redaction.rules.names import NameKind, words_of


class Position(Enum):
    """Where a value stands, which says what else it could be."""

    #: In quotes, or in the environment, a URL or a command line: it is no variable.
    LITERAL = auto()
    #: Unquoted, and all that is left of a line of configuration or code.
    LINE = auto()
    #: Anywhere else: any word could be code or prose.
    LOOSE = auto()


_SHORTEST_RANDOM = 16
_SAMPLE = 128
_SHORTEST = {NameKind.PASSWORD: 3, NameKind.SECRET: 8}
_SHORTEST_UNQUOTED = 6
# Random letters and digits change between cases and digits every two characters or so.
_LONGEST_MEAN_RUN = 3.1

_RUN = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+|\d+")
_ONE_ALPHABET = re.compile(
    rb"(?=.*\d)(?:[0-9a-fA-F-]+|[A-Z0-9]+|(?=.*\d[a-z]++\d)[a-z0-9]+)", re.DOTALL
)
#: Such as `v1-linux-x64` and `env.S3_KEY`.
_WORDS_AND_NUMBERS = re.compile(rb"\W*+(?:(?:[A-Z]?[a-z]++|[A-Z]*+)\d*+[a-z]?(?:[\W_]++|\Z))++")
_TOKEN_ALPHABET = re.compile(rb"[\w+/=.:~%|!#$&*@^-]+")
_PLACEHOLDER = re.compile(
    rb"^\$(?:[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*\d?|\d)(?:$|[-$/:.\[])|\$[{(]|\{\{|#\{|<%|\{%"
    rb"|\{[\w.\[\]!:()]*\}|^<.*>$"
    rb"|<[a-z_-]+>?$|^\[.*\]$|^\(.*\)$|^%\w+%$|^%(?:\(\w+\))?[sdrvq]|^@\w+@$"
    rb"|^__\w+__$|\.\.\.|\xe2\x80[\xa6\xa2]|\*\*\*|^\W*$|^(?:(.)\1*)$|^ENC[\[(]"
    rb"|(?i:xxxx|redacted|placeholder|change.?(?:me|this|it)|replace.?(?:me|this|with)"
    rb"|(?<![a-z])(?:your|insert|enter|dummy|fake|todo)[-_ ]|^your|[-_]here$)"
)
_REFERENCE = re.compile(
    rb"(?:~|\.\.?|[A-Za-z]:)?[/\\][\w.@/\\:{}*-]*|\w+://.*|arn:.*|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+"
    rb"|[\w./-]*\.(?:json|ya?ml|toml|txt|pem|key|crt|env|local|py|[jt]sx?|go|rs|md|conf|ini|html)"
    rb"(?::\d.*)?|[~^<>=v]*\d+\.\d+[\w.+-]*|#[0-9a-fA-F]{3,8}|\w+(?:\|[\w:,]+)+|/.*[$^\\].*/[a-z]*"
    rb"|\d+(?:ms|s|m|h|d|px|k|-?(?:bits?|bytes?|chars?|characters?|digits?))|[a-z]+:[*^~]"
)
_TIME = re.compile(rb"\d{4}-\d\d-\d\d(?:$|[T ]\d\d:)")
#: Words with digits that programs are full of.
_TECHNICAL = re.compile(
    rb"(?i)(?:u?int|float|utf|base|sha|md|aes|[rhe]s|oauth|auth|argon|pbkdf|ed|ipv|vec|bytes|rsa"
    rb"|socks|tls|http)"
    rb"-?(?:8|16|32|58|64|128|256|384|512|2048|4096|25519|[0-6])(?!\d)"
    rb"|(?<![a-z0-9])(?:[uib](?:8|16|32|64)|s3|ec2|k8s|i18n|x509|2fa|1password|v\d)(?!\d)"
)
_EXPRESSION = re.compile(
    rb"[&*!:@$-]*[A-Za-z_]\w*(?:(?:\??\.|->|::)[A-Za-z_]\w*)*(?=[(\[<{]|[!?]?$)"
)
_NAMED_LIKE_A_VARIABLE = re.compile(
    rb"[a-z_]+\d?[._]|[a-z]+[A-Z][a-z]{2}"
    rb"|(?:.*(?:Token|Secret|Passw|Key|Hash|Cred)|token|secret|passw|key|hash|cred)[A-Za-z_]*\d$"
)
_PUNCTUATED = re.compile(rb"^[()\[\]{}]|\]\(|\)\.|\($")
_WORDS = re.compile(rb"[A-Za-z]+(?:[-_/ ][A-Za-z]+)*")
_SENTENCE = re.compile(
    rb"^[A-Z\x80-\xff]|\b(?:the|a|an|is|be|to|of|in|or|not|no|must|for|and)\b|[:=,]"
)
_NOT_PASSWORDS = re.compile(
    rb"(?i)(?:my|new|old|current|user|db|the)?[-_]?(?:pass(?:word|wd|wort|phrase)?|pwd?|secret|token"
    rb"|(?:api)?[-_]?key)s?|true|false|null|none|nil|undefined|yes|off|str|string|text|number|boolean"
    rb"|bytes|any|unknown|object|required|optional|hidden|masked|missing|invalid|incorrect|empty"
    rb"|enabled|disabled|default|example|prompt|include|inherit|value|input|error|failed"
    rb"|authorization|bearer|expired|hashed|encrypted|contrase\W+a|senha|kennwort|wachtwoord|[\x80-\xff]+"
)
_CHOSEN = re.compile(rb"(?=.*[A-Za-z].*[A-Za-z])(?=.*(?:\d|[!#*@$%&]\w))[\w!#*@$%&^+~?-]{8,64}")
_COMPOUND = re.compile(rb"[a-z]{9,30}[a-rt-z]")
_SIGN = re.compile(rb"[A-Za-z\d][!#*@$%&]")
_HEX = re.compile(rb"[0-9a-fA-F-]+")
_NUMBERED_NAME = re.compile(rb"[A-Za-z]{1,8}[-_]?\d{1,3}|[a-z\d]+(?:-[a-z\d]+)+|.*_\d+")
#: Commits, tickets, packages, measures, ids that say what they are of, and paths.
_A_THING = re.compile(
    rb"[0-9a-f-]+|[A-Z]+(?:-\d+[A-Z]?)+|(?i:issue|pr|bug|rfc|iso|cve|cwe|ora|err|error)[#-]?\d[\d-]*"
    rb"|[a-z-]+@(?:v?\d{1,2}|[a-z-]+\d?\d?)|[a-z-]+#\d+|\d+-?[a-z-]+|--?[a-z].*|[a-z]+\d?(?:-[a-z]+\d?)*-[a-z]*\d{1,3}"
    rb"|(?:msg|toolu|call|req|resp|cus|usr|user|acct|sub|evt|pi|ch|ord|org|pk|price|prod|test)_.*|(?i:sha\d+)[:-].*"
    rb"|#.*|(?:[A-Z][a-z]+)+(?:Form|Page|View|Modal|Service|Handler)\d|(?i:version|release|x?chacha|x86|arm|amd|python|node|ubuntu|debian|centos|windows|iphone|android|chrome|postgres|mysql)"
    rb"[\w-]+|[a-z]+(?:-[a-z]+)+-[a-z\d]{5}"
    rb"|AAAA.*|.*://.*|(?:.*/)?[a-z_.-]{3,}/[a-z_.-]{3,}.*|[\w/-]+\.[a-z]{2,4}(?::\d+)?"
)


def looks_random(value: bytes) -> bool:
    value = value[:_SAMPLE]
    if len(value) < _SHORTEST_RANDOM or value.isdigit():
        return False
    if _ONE_ALPHABET.fullmatch(value):
        return True
    if _WORDS_AND_NUMBERS.fullmatch(value):
        return False
    runs = _RUN.findall(value)
    characters = sum(map(len, runs))
    return len(value) * 2 // 3 <= characters < _LONGEST_MEAN_RUN * len(runs)


def is_placeholder(value: bytes) -> bool:
    return bool(_PLACEHOLDER.search(value))


def is_password(value: bytes) -> bool:
    """For a place where nothing but a password stands, such as in `user:password@`."""
    return is_secret(value, NameKind.PASSWORD, Position.LITERAL)


def is_unmistakable(value: bytes) -> bool:
    """For a place where a password may stand, or any word."""
    return is_secret(value, NameKind.PASSWORD, Position.LOOSE)


def is_chosen(value: bytes, is_sure: bool = False) -> bool:
    """Whether a word is unlike any but a password. Unless `is_sure`, `db01` names a host."""
    if not _CHOSEN.fullmatch(value) or _A_THING.fullmatch(value):
        return False
    if not is_sure and _NUMBERED_NAME.fullmatch(value):
        return False
    has_sign = _SIGN.search(value) and re.search(rb"\d", value) and not is_placeholder(value)
    return bool(has_sign) or is_unmistakable(value)


def is_ordinary(word: bytes) -> bool:
    """Whether a word is one that is said of passwords."""
    return bool(compiled(PREDICATES).fullmatch(word.lower()))


def is_compound(value: bytes) -> bool:
    """Whether plain letters are more likely words run together than one word."""
    return bool(_COMPOUND.fullmatch(value)) and not is_ordinary(value)


def is_made_up(value: bytes) -> bool:
    """For a place where a password often stands."""
    return is_chosen(value, is_sure=True) or is_compound(value)


def is_generated(value: bytes, may_be_hex: bool) -> bool:
    """Whether a word is unlike any but a key. One in hex may as well be a hash or an id."""
    if not _TOKEN_ALPHABET.fullmatch(value) or not looks_random(value) or is_placeholder(value):
        return False
    if _HEX.fullmatch(value):
        return may_be_hex
    return b"=" not in value.rstrip(b"=") and not _A_THING.fullmatch(value)


def is_secret(value: bytes, kind: NameKind, position: Position, name: bytes = b"") -> bool:
    if len(value) < _SHORTEST.get(kind, _SHORTEST_RANDOM) or is_placeholder(value):
        return False
    if _TIME.match(value):
        return False
    is_random = bool(_TOKEN_ALPHABET.fullmatch(value)) and looks_random(value)
    if is_random and b"://" not in value and value.count(b".") < 3:
        return True
    if kind is NameKind.PERHAPS or _NOT_PASSWORDS.fullmatch(value) or _REFERENCE.fullmatch(value):
        return False
    if b" " in value:
        return kind is NameKind.PASSWORD and not _SENTENCE.search(value)
    if position is Position.LITERAL:
        return not _repeats(name, value)
    return len(value) >= _SHORTEST_UNQUOTED and _is_no_code(value, kind, position)


def _repeats(name: bytes, value: bytes) -> bool:
    """As in `RESET_PASSWORD = "auth/resetPassword"`, where the value is only a name too."""
    own, given = set(words_of(name)), set(words_of(value))
    return bool(given) and (given <= own or (len(own) > 1 and own <= given))


def _is_no_code(value: bytes, kind: NameKind, position: Position) -> bool:
    plain = _TECHNICAL.sub(b"x", value)
    if _WORDS.fullmatch(plain):
        is_passphrase = value[1:].islower() and b"_" not in value and b"/" not in value
        may_be_words = kind is NameKind.PASSWORD or value.count(b"-") > 1
        return position is Position.LINE and is_passphrase and may_be_words and plain == value
    if value.isdigit():
        return position is Position.LINE and kind is NameKind.PASSWORD
    if expression := _EXPRESSION.match(plain):
        head, is_called = expression[0], plain[expression.end() :] not in (b"", b"!", b"?")
        if is_called or not re.search(rb"\d", head):
            return False
        is_variable = _NAMED_LIKE_A_VARIABLE.match(head.lstrip(b":&*"))
        return not is_variable or bool(re.search(rb"\d\d", head))
    has_letters = re.search(rb"[A-Za-z].*[A-Za-z]", plain)
    has_digit_or_sign = re.search(rb"\d|\w[!#$%&*@^~]", plain)
    return bool(has_letters and has_digit_or_sign) and not _PUNCTUATED.search(plain)
