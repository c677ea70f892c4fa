"""What says who somebody is: home folders, addresses, git remotes, and ids."""

import re
from collections.abc import Iterable, Iterator
from itertools import product

from litmus_redaction.matching import NAME_BYTES, Hit, Rule, before, rule, step_back

_MAILBOX_BYTES = NAME_BYTES + b".+%" + bytes(range(0x80, 0xC6))

_FOLDER = r"[^/\\\s\"'`<>:;,|()\[\]{}*?$%]{1,100}"
_SPACED_USER = rf"(?P<user>{_FOLDER}(?: {_FOLDER}(?=[/\\]))?)"
_UNIX_HOME = re.compile(
    rf"/home/(?P<linux>{_FOLDER})|/root(?![\w.-])|/Users/{_SPACED_USER}".encode()
)
_WINDOWS_HOME = re.compile(rf"\b[A-Za-z]:\\+[Uu]sers\\+{_SPACED_USER}".encode())
_USERS_FOLDER = re.compile(rb"\\[Uu]sers\\")
_ENCODED_HOME = re.compile(rb"%2[Ff](?:home|Users)%2[Ff](?P<user>[\w.-]+)")
_OUTER_FOLDER = re.compile(rb"(?:/var|/export|/usr|\b[A-Za-z]:)\Z")
#: The path began earlier, unless that is a diff's sign, a compiler's flag or a colour.
_MID_PATH = re.compile(rb"(?:[\w.<\])}]|\w-)\Z")
_NOT_A_PATH = re.compile(rb"(?:\s-[A-Za-z]|\[[\d;]*m|:-)\Z")
_ROUTE = re.compile(
    rb"(?:\b(?:GET|POST|PUT|PATCH|DELETE) |/v\d|(?:\b(?:href|to|action)=\{?|(?:\b(?:app|router|"
    rb"server|api|axios|history)\.\w+|[rR]oute|navigate|redirect|Mapping|HandleFunc)\()[\"'`])\Z"
)
_PAGE = re.compile(rb"dashboard|settings|profile|feed|index|search|Shared|.*\.(?:html|php|[jt]sx?)")

_ACCENTED = r"[\xc3-\xc5][\x80-\xbf]"
# Neither `icon@2x.png`, `getty@tty1.service` nor `matrix@self.weights`.
_DOMAIN = re.compile(
    rf"(?:@|%40)(?!\dx\.|self\.)(?:(?:[A-Za-z0-9-]|{_ACCENTED}){{1,63}}+\.){{1,9}}"
    r"(?!service\b)[A-Za-z]{2,24}\b".encode()
)
_MAILBOX = re.compile(rf"(?:[A-Za-z0-9_]|{_ACCENTED})(?:[\w.+%-]|{_ACCENTED})*+\Z".encode())
_AFTER_USER_IN_URL = re.compile(rb"://[^\s/\"]*:[^\s/\"]*\Z")
_URL = r"[^\s\"'`<>\\]"


def _home(text: bytes, at: int) -> Iterable[Hit]:
    if not (home := _UNIX_HOME.match(text, at)):
        return ()
    user, lead = home["linux"] or home["user"] or b"", before(text, at, 40)
    if outer := _OUTER_FOLDER.search(lead):
        lead = lead[: outer.start()]
    is_nested = _MID_PATH.search(lead) and not _NOT_A_PATH.search(lead)
    # WSL and macOS have /Users below other folders.
    if (is_nested and not home["user"]) or _ROUTE.search(lead) or _PAGE.fullmatch(user):
        return ()
    return (Hit("home", at - len(outer[0]) if outer else at, home.end(), user.rstrip(b".")),)


def _encoded_home(text: bytes, at: int) -> Iterable[Hit]:
    home = _ENCODED_HOME.match(text, at)
    return (Hit("home", *home.span(), home["user"]),) if home else ()


def windows_homes(text: bytes) -> Iterator[Hit]:
    for folder in _USERS_FOLDER.finditer(text):
        yield from _windows_home(text, folder.start())


def _windows_home(text: bytes, at: int) -> Iterable[Hit]:
    home = _WINDOWS_HOME.match(text, max(step_back(text, at, b"\\") - 2, 0))
    return (Hit("home", *home.span(), home["user"]),) if home else ()


def home_folder(folder: str) -> Rule:
    """For a home that lies somewhere else than most."""
    pattern = rf"(?<![\w.<\]}})-]){re.escape(folder)}(?![\w-])"
    return Rule((folder,), rule("home", "", pattern).find)


def _address(text: bytes, at: int) -> Iterable[Hit]:
    if not (domain := _DOMAIN.match(text, at)):
        return ()
    mailbox = _MAILBOX.search(text, step_back(text, at, _MAILBOX_BYTES), at)
    if not mailbox or _AFTER_USER_IN_URL.search(before(text, at, 200)):
        return ()
    return (Hit("email", mailbox.start(), domain.end()),)


_FIELD_VALUES = (
    (b'"', re.compile(rb'"\s{0,9}:\s{0,9}(?:"(?!\{)([^"\n]{1,2000}+)"|(\d+)(?=\s*[,}]))')),
    (b"\n", re.compile(rb': ([^\s"]{1,2000}+)(?=\r?\n|\Z)')),
    (b"?", re.compile(rb'=([^&#\s"\\]{1,2000})')),
    (b"&", re.compile(rb'=([^&#\s"\\]{1,2000})')),
)


def _field(kind: str, cues: Iterable[str], names: str) -> Rule:
    """For the JSON members, headers and query parameters whose names match `names`."""
    wanted = re.compile(names.encode(errors="surrogateescape"), re.IGNORECASE)

    def find(text: bytes, at: int) -> Iterator[Hit]:
        start = step_back(text, at, NAME_BYTES)
        if not (name := wanted.match(text, start)):
            return
        lead = before(text, start, 1) or b"\n"
        for opening, pattern in _FIELD_VALUES:
            if lead == opening and (value := pattern.match(text, name.end())):
                yield Hit(kind, *value.span(value.lastindex or 0))

    return Rule(tuple(cues), find)


def private_field(name: str) -> Rule:
    return _field("private", [name], re.escape(name))


def _spellings(firsts: str, seconds: str) -> list[str]:
    return list(map("".join, product(firsts.split(), ("", "-", "_"), seconds.split())))


_IDS = _spellings(
    "account device installation machine organisation organization org user", "id uuid"
)
_PROVIDERS_IDS = [
    "openai-organization",
    "openai-project",
    "x-goog-user-project",
    "safety_identifier",
]
_HOSTS = _spellings("host computer", "name")
_USERS = [*_spellings("user", "name"), "logname"]

RULES = (
    Rule(("/home/", "/users/", "/root"), _home),
    Rule(("%2fhome%2f", "%2fusers%2f"), _encoded_home),
    Rule(("\\users\\",), _windows_home),
    rule("git-remote", "git@", rf"\bgit@[\w.-]{{1,255}}[:/]{_URL}+"),
    rule("git-remote", "ssh://|git://|git+", rf"\b(?:ssh|git|git\+\w{{1,9}})://{_URL}+"),
    rule(
        "git-remote",
        "http://|https://",
        rf"\bhttps?://{_URL}{{1,300}}?(?:\.git\b|(?= \((?:fetch|push)\)))",
    ),
    rule(
        "git-remote",
        "|".join([*_spellings("remote repository origin", "url")]),
        rf'(?:(?<=")\w+"|remote_urls"\s*:\s*\{{\s*"\w+")\s*:\s*"(?P<value>{_URL}+)"',
    ),
    Rule(("@", "%40"), _address),
    _field("id", _IDS, rf"(?:[\w-]{{0,30}}[-_])?(?:{'|'.join(_IDS)})"),
    _field("id", _PROVIDERS_IDS, "|".join(_PROVIDERS_IDS)),
    rule("id", '"user"', r'"user"\s*:\s*"(?!\{)(?P<value>[^"\n]{1,2000})"'),
    _field("host", _HOSTS, "|".join(_HOSTS)),
    _field("user", _USERS, "|".join(_USERS)),
    # The same in a printed environment.
    rule("host", "hostname=|computername=", r"(?<!\w)[A-Z]+=(?P<value>[\w.-]+)"),
    rule("user", "user=|username=|logname=", r"(?<!\w)[A-Z]+=(?P<value>[\w.-]+)"),
)
