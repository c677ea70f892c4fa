"""What redaction looks for by shape. docs/sharing.md lists what no rule can find."""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple


class Rule(NamedTuple):
    """Replaces the group `value`, or else the whole match.

    `cue` must occur in some word of a text, between spaces and double quotes, or the rule is
    skipped. A stream is mostly the same few words again and again, so that saves most of the work.
    """

    kind: str
    pattern: re.Pattern[bytes]
    cue: re.Pattern[bytes]


def rule(kind: str, pattern: str, cue: str | None = None) -> Rule:
    """A pattern that stays within one word is its own cue."""
    return Rule(kind, re.compile(pattern.encode()), re.compile((cue or pattern).encode()))


def matches(rules: Iterable[Rule], data: bytes) -> Iterator[tuple[str, re.Match[bytes]]]:
    """Each match of any rule, with the rule's kind."""
    words = b"\n".join(set(data.replace(b'"', b" ").split()))
    occurs = cache(lambda cue: bool(cue.search(words)))
    for kind, pattern, cue in rules:
        if occurs(cue):
            for found in pattern.finditer(data):
                yield kind, found


_START = r"(?<![\w-])"
_TOKEN = r"[\w.~+/=-]"
_NAME = r"[^/\\\s\"'`<>:;,|()\[\]{}*?]+"
_URL = r"[^\s\"'`<>\\]"
_ACCENTED = r"[\xc3-\xc5][\x80-\xbf]"
_MAILBOX = rf"(?<![\w.+%-])(?:[\w.+%-]|{_ACCENTED})++"
# Neither `icon@2x.png` nor `getty@tty1.service`.
_DOMAIN = rf"(?!\dx\.)(?:(?:[A-Za-z0-9-]|{_ACCENTED})++\.)+(?!service\b)[A-Za-z]{{2,}}\b"
_SECRET_NAMES = (
    r"(?i:[\w-]{0,40}(?:api[-_]?key|access[-_]?key|secret(?:[-_]?key)?|password|passwd"
    r"|(?:access|api|auth|bearer|id|refresh|session|[-_])token)|authorization|(?:set-)?cookie|token)"
)
_NAMED = r"(?i)key|secret|passw|token|authorization|cookie"
_ASSIGNED = rf"{_START}(?=[\w-]++'? *[:=]){_SECRET_NAMES}"
_BARE = r"[^\s\"'`\\,;&()<>\[\]{}]"
# Tokens have dots too. Only lower-case names, the last without a digit, are taken for code.
_ATTRIBUTE = r"(?:[a-z_][a-z0-9_]*+\.)++[a-z_]++"
#: An unquoted value, unless it is code: a variable, an attribute, a call or a subscript.
_NOT_CODE = rf"(?![$=]|{_ATTRIBUTE}(?!{_BARE}))(?P<value>{_BARE}{{8,}}+)(?![(\[])"
_QUOTED = r"([\"'])(?P<value>(?![$<,:\]}])[^\s\"'\\]{8,})\1"
_PATH_START = r"(?<![\w.<\]-])(?<!GET )"
_SPACED_USER = rf"(?P<user>{_NAME}(?: {_NAME}(?=[/\\]))?)"

#: The group `user` is a user's name, which is then also looked for in other paths.
HOMES = (
    rule("home", rf"{_PATH_START}(?:/var|/export|/usr)?/home/(?P<user>{_NAME})", "/home/"),
    rule("home", rf"(?:\b[A-Za-z]:|(?<!/v\d))/Users/{_SPACED_USER}", "/Users/"),
    rule("home", rf"\b[A-Za-z]:\\+[Uu]sers\\+{_SPACED_USER}", r"sers\\"),
    rule("home", rf"{_PATH_START}/root(?![\w.-])", "/root"),
    rule("home", r"%2[Ff](?:home|Users)%2[Ff](?P<user>[\w.-]+)", "%2"),
)

_OWN = (
    rule(
        "private-key",
        r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----"
        r"(?:[^\"]{0,16000}?-----END [A-Z0-9 ]*-----|[\w+/=\s]*[\w+/=])",
        "PRIVATE",
    ),
    rule("jwt", rf"{_START}eyJ[\w-]{{6,}}\.[\w-]{{6,}}\.[\w-]*", "eyJ"),
    # The keys of model providers, most of which detect-secrets lacks.
    rule("key", rf"{_START}(?:sk|xai|pplx|csk|nvapi)-(?=[\w-]*[A-Z0-9])[\w-]{{20,}}"),
    rule("key", rf"{_START}(?:gsk|hf|r8|fw|npm)_(?=[a-z]*[A-Z0-9])[A-Za-z0-9]{{24,}}"),
    rule("key", rf"{_START}(?:AIza|ya29\.|github_pat_)[\w.-]{{28,}}"),
    rule("key", rf"\b[Bb]earer +(?P<value>(?={_TOKEN}*\d){_TOKEN}{{12,}})", "earer"),
    rule("key", r"(?i:authorization)\W{1,6}Basic +(?P<value>[\w+/=]{8,})", "Basic"),
    rule("key", r"\b(?:Set-)?Cookie: *(?P<value>[\w.-]+=[^\n\"'\\]+)", "Cookie:"),
    rule("key", r"(?<=://)[^/\s:@\"]*:(?P<value>[^/\s@\"]+)(?=@)", "://"),
    # Values with a telling name: in JSON, quoted in code, in the environment, in YAML and INI.
    rule("key", rf'"{_SECRET_NAMES}"\s*:\s*"(?P<value>(?!<[^"]*>")(?:[^"\\]|\\.){{8,}})"', _NAMED),
    rule("key", r'"(?i:[\w-]{0,40}passw(?:or)?d)"\s*:\s*"(?P<value>[^"\\]+)"', "(?i)passw"),
    rule("key", rf"{_ASSIGNED}'? *[:=] *{_QUOTED}", _NAMED),
    rule("key", rf"(?<!\w)(?=[A-Z_]+=){_SECRET_NAMES}={_NOT_CODE}", "[A-Z]="),
    rule("key", rf"(?<!\w)[A-Z_]+_KEY=[\"']?(?P<value>(?={_TOKEN}*\d){_TOKEN}{{16,}})", "_KEY="),
    rule("key", rf"{_ASSIGNED} *[:=] *(?={_BARE}*[\d!@#%^]){_NOT_CODE}", _NAMED),
    rule("key", r"(?m)(?i:passw(?:or)?d): (?P<value>[a-z]{8,})$", "(?i)passw"),
    rule("key", rf"{_START}--{_SECRET_NAMES} (?={_BARE}*\d){_NOT_CODE}", r"--\w"),
    rule("key", rf'"--{_SECRET_NAMES}",\s*"(?P<value>[^"\\]{{8,}})"', r"--\w"),
    rule("id", r'"user"\s*:\s*"(?P<value>[^"\\]+)"', "user"),
    rule("git-remote", rf"\bgit@[\w.-]+[:/]{_URL}+|\b(?:ssh|git|git\+\w+)://{_URL}+", "git|ssh"),
    rule("git-remote", rf"\bhttps?://{_URL}{{1,300}}?(?:\.git\b|(?= \((?:fetch|push)\)))", "http"),
    rule(
        "git-remote",
        rf'"(?:(?:remote|repository|origin)_?[uU]rl"|\w*remote_urls"\s*:\s*\{{\s*"\w+")'
        rf'\s*:\s*"(?P<value>{_URL}+)"',
        "[uU]rl",
    ),
    rule("email", rf"{_MAILBOX}@{_DOMAIN}", "@"),
    rule("email", rf"(?<![\w.+%-])[\w.+%-]+%40{_DOMAIN}", "%40"),
)

#: JSON members and headers that identify somebody, by the kind of their placeholder.
IDENTITY_FIELDS = {
    "id": (
        r"(?:[\w-]{0,30}[-_])?(?:account|device|installation|machine|organi[sz]ation|org|user)"
        r"[-_]?(?:id|uuid)|openai-(?:organization|project)|x-goog-user-project|safety_identifier"
    ),
    "host": r"host_?name|computer_?name",
    "user": r"user_?name|logname",
}
#: The same in a printed environment.
IDENTITY_VARIABLES = (
    rule("host", r"(?<!\w)(?:HOST|COMPUTER)NAME=(?P<value>[\w.-]+)", "NAME="),
    rule("user", r"(?<!\w)(?:USER|USERNAME|LOGNAME)=(?P<value>[\w.-]+)", "USER=|NAME="),
)

_VENDORS = (
    "aws",
    "azure_storage_key",
    "discord",
    "github_token",
    "gitlab_token",
    "mailchimp",
    "pypi_token",
    "sendgrid",
    "slack",
    "square_oauth",
    "stripe",
)


def field_rules(kind: str, names: str) -> list[Rule]:
    """The rules for JSON members, headers and query parameters whose names match `names`."""
    patterns = (
        rf'"(?i:{names})"\s*:\s*"(?P<value>(?:[^"\\]|\\.)+)"',
        rf'"(?i:{names})"\s*:\s*(?P<value>(?P<number>\d+))(?=\s*[,}}])',
        rf"(?m)^(?i:{names}): (?P<value>[^\s\"]+)$",
        rf"[?&](?i:{names})=(?P<value>[^&#\s\"\\]+)",
    )
    return [rule(kind, pattern, f"(?im)(?:^|[?&])(?:{names})") for pattern in patterns]


@cache
def default_rules() -> tuple[Rule, ...]:
    return (*_OWN, *_vendor_rules(), *HOMES)


def _vendor_rules() -> Iterator[Rule]:
    """The token patterns of detect-secrets.

    They are read from its source and not imported, because importing it opens a socket.
    """
    spec = find_spec("detect_secrets")
    assert spec and spec.origin
    for vendor in _VENDORS:
        source = (Path(spec.origin).parent / "plugins" / f"{vendor}.py").read_text("utf-8")
        for pattern in _denylist(ast.parse(source)):
            # Some stop short of the token's end, since they need only detect it.
            yield rule("key", rf"{_START}(?:{pattern})[\w-]*")


def _denylist(module: ast.Module) -> Iterable[str]:
    for node in ast.walk(module):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "denylist":
            calls = (call for call in ast.walk(node) if isinstance(call, ast.Call) and call.args)
            for first in (call.args[0] for call in calls):
                if isinstance(first, ast.Constant) and isinstance(first.value, str):
                    yield first.value
