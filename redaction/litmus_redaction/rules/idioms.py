"""Places where a secret stands without a name: URLs, headers, command lines, calls and files."""

import re
from collections.abc import Iterator

from litmus_redaction.matching import NAME_BYTES, Hit, Rule, before, rule
from litmus_redaction.rules.values import is_password, is_placeholder, is_unmistakable, looks_random

_TOKEN = r"[\w.~+/=|:-]"
#: One word of a command line, in quotes or not.
_ARGUMENT = r"[\"']?(?P<value>(?<=[\"'])[^\n\"']{1,300}(?=[\"'])|[^\s\"'`-][^\s\"'`]{0,300})"
_STRING = r"[\"'](?P<value>[^\s\"',:\]}][^\s\"']{0,300})[\"']"
_OTHER_ARGUMENT = r"(?:[\"'][^\n\"']{0,100}[\"']|[\w.]{1,60})"
#: The rest of one command, which a backslash may continue on the next line.
_FURTHER = r"(?:[^\n|;&]|(?<=\\)\n){0,400}?"


def _is_credential(value: bytes) -> bool:
    is_name = re.fullmatch(rb"[a-z]+(?:[-_][a-z]+\d?)*|[A-Z_]+", value)
    return not is_placeholder(value) and not is_name and bool(re.search(rb"\d|[A-Z].*[A-Z]", value))


def _command(programs: str, flag: str) -> Rule:
    pattern = rf"(?<![\w-])(?:{programs})\w{{0,9}}(?= ){_FURTHER} {flag}{_ARGUMENT}"
    return rule("key", programs, pattern, accept=is_password)


_URLS = (
    rule(
        "key",
        "://",
        r"://[^/\s:\"'`]{0,100}:(?P<value>[^/\s\"`]{1,300})@(?=[\w\[$<{%])",
        accept=is_password,
    ),
    rule("key", "://", r"://(?P<value>[\w-]{20,300})(?::[\w-]{0,20})?@", accept=looks_random),
    # A password with a slash in it. A port is digits.
    rule(
        "key",
        "://",
        r"://\w{1,60}:(?P<value>(?!\d+/)[\w+=/]{6,100})@[\w.-]+[:/]",
        accept=is_password,
    ),
    # Go's MySQL driver.
    rule(
        "key",
        "@tcp(",
        r"\w+:(?P<value>[^\s\"'`]+)@tcp\(",
        back=NAME_BYTES + b".:!#%&*+^~@$",
        accept=is_password,
    ),
    rule(
        "key",
        "sig=|signature=|appid=|code=|hmac=",
        r"(?<=[?&;-])\w+=(?P<value>[\w%+/=.-]{16,2000})",
        accept=looks_random,
    ),
    rule(
        "key",
        "webhook",
        r"\w{7,30}\W{1,6}https://[\w./-]{4,200}/(?P<value>[\w-]{20,200})(?![\w/-])",
        accept=looks_random,
    ),
    rule("key", "hooks.slack.com/", r"hooks\.slack\.com/\w+/(?:\w+/){2,3}(?P<value>\w{16,})"),
    rule("key", "/api/webhooks/", r"/api/webhooks/\d+/(?P<value>[\w-]{30,})"),
    rule("key", ".office.com/webhook", r"\.office\.com/webhook\w*/(?P<value>[\w@/-]{60,})"),
)
_HEADERS = (
    rule("key", "bearer ", rf"\w+ +(?P<value>{_TOKEN}{{11,4096}}[\w=])", accept=_is_credential),
    rule(
        "key",
        "authorization",
        rf"\w+\W{{1,6}}[A-Z][\w-]{{2,15}} +(?P<value>{_TOKEN}{{8,4096}})",
        accept=_is_credential,
    ),
    rule(
        "key",
        "cookie: ",
        r"\w+: +(?P<value>[\w.-]{1,99}=[^\n\r\"'\\]{1,8000})",
        accept=lambda cookies: not is_placeholder(cookies),
    ),
)
_COMMANDS = (
    _command("curl|wget|http ", r"(?:-[a-zA-Z]{0,3}[uU] ?|--(?:proxy-)?user[ =])[\"']?[^\s:\"']*:"),
    _command("mysql|mariadb", "-p"),
    _command("sshpass", "-p ?"),
    _command("mongo|login -|docker login|podman login|az login|oc login", "-p "),
    _command("redis-cli|valkey-cli", "-a "),
    _command("sqlcmd|mosquitto_|ipmitool|unzip", "-P "),
    _command("codecov", "-t "),
    _command("ldap", "-w "),
    _command("openssl", r"(?:-pass\w* pass:|-k )"),
    _command("htpasswd", r"-\w*b\w* \S+ \S+ "),
    _command("secret set", r"(?:--body|-b|--value)[ =]"),
    _command("curl", r"(?:-b|--cookie) [\"']?[\w.-]+="),
    _command("rabbitmqctl", r"(?:add_user|change_password) \S+ "),
    rule("key", "-securestring ", rf"-\w+ (?:-String )?{_STRING}", accept=is_password),
    rule(
        "key",
        "echo ",
        rf"echo (?:-n )?[\"']?(?:\w+:)?(?P<value>[^\s\"']{{1,300}})[\"']? ?\|{_FURTHER}"
        r"(?:password-stdin|with-token|chpasswd|sudo -S|secret (?:create|put))",
        accept=is_password,
    ),
)
_CALLS = (
    # The second of a user and a password.
    rule(
        "key",
        "auth(|auth=(|login(|credential(|credentials(|authenticate(|authentication(",
        rf"[\w=]+\( ?{_OTHER_ARGUMENT}, ?{_STRING}",
        accept=is_password,
        is_literal=False,
    ),
    rule(
        "key",
        "connect(|connection(|mysqli(|pdo(",
        rf"\w+\((?:{_OTHER_ARGUMENT}, ?){{2}}{_STRING}",
        accept=is_unmistakable,
    ),
    rule(
        "key",
        "jwt.sign(|jwt.verify(|jwt.encode(|jwt.decode(|createhmac(",
        rf"[\w.]+\((?:{_OTHER_ARGUMENT}|\{{[^{{}}\n]{{0,200}}\}}), ?{_STRING}",
        accept=is_password,
    ),
    # A cipher's key.
    rule(
        "key",
        "fernet(|aes.new(|hmac.new(|secretkeyspec(|newcipher(|secretbox(",
        rf"[\w.]+\((?:b|\[\]byte\()?{_STRING}",
        accept=is_password,
    ),
    rule("key", "identified ", rf"(?i:\w+ (?:with \w+ )?by) {_STRING}", accept=is_password),
)
_FILES = (
    # .netrc
    rule(
        "key",
        "login ",
        r"login \S{1,100}\s{1,20}(?:\d{1,7}(?:→|\t)\s*)?password (?P<value>[^\s\"]{1,300})",
        accept=is_password,
    ),
    # .pgpass
    rule(
        "key",
        ":5432:|:5433:|:6432:|:*:",
        r":(?:\d+|\*):[\w*-]{1,63}:[\w*.@-]{1,63}:(?P<value>[^\s\":]{1,300})(?![^\r\n\"])",
        accept=is_password,
    ),
)

_SENTENCES = (
    # A wallet's recovery phrase.
    rule(
        "key",
        "mnemonic|seed_phrase|seedphrase|seed phrase|recovery phrase",
        r"[\w ]{8,20}\W{1,6}(?P<value>[a-z]{3,8}(?: [a-z]{3,8}){11,23})(?![a-z ])",
    ),
    rule(
        "key",
        "log in |login|sign in |credentials|creds",
        r"[\w ]{5,40}:? [`*]{0,2}[\w.@-]{2,60}`? ?/ ?`?"
        r"(?P<value>[^\s\"'`/]{5,99}[^\s\"'`/.,*)])(?![\w/])",
        accept=is_unmistakable,
    ),
)

_KUBERNETES_SECRET = re.compile(rb"kind: Secret\b")
_DATA = re.compile(rb"[dD]ata:\r?\n")
_ENTRY = re.compile(
    rb"(?: *\d+(?:\xe2\x86\x92|\t))?[+-]? +[\w.-]+: +"
    rb"[\"']?([^\s\"']{1,16000})[\"']?\r?(?:\n|\Z|(?<=\"))"
)


def _in_kubernetes_secret(text: bytes, at: int) -> Iterator[Hit]:
    """Whatever its name, each entry of a Secret is one."""
    if not (data := _DATA.match(text, at)) or before(text, at, 4) == b"meta":
        return
    entries = []
    position = data.end()
    while entry := _ENTRY.match(text, position):
        entries.append(entry)
        position = entry.end()
    document = before(text, at, 1000).rpartition(b"\n---")[2]
    document += text[position : position + 100].partition(b"---")[0]
    if _KUBERNETES_SECRET.search(document):
        yield from (Hit("key", *entry.span(1)) for entry in entries if is_password(entry[1]))


RULES = (
    *_URLS,
    *_HEADERS,
    *_COMMANDS,
    *_CALLS,
    *_FILES,
    *_SENTENCES,
    Rule(("data:",), _in_kubernetes_secret),
)
