"""A held-out, model-labelled corpus of secrets and their harmless look-alikes.

The templates are in fresh.txt. Each starts with `@@ secret FAMILY` or `@@ harmless FAMILY` and
is filled three times. In a template:

    «kind»      is the value, drawn from the seed
    «=a¦b¦c»    is the value, one literal for each filling
    ⟨kind⟩      is drawn in the same way, but is only context

A kind is a name in `_named`, or a prefix and an alphabet with a length, such as `ghp_+alnum36`.
Every secret is made up at run time.
"""

import base64
import json
import random
import re
import string
import uuid
from pathlib import Path

from benchmarks.secrets.cases import Case

FILLINGS = 3
ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "alnum": ALNUM,
    "alpha": string.ascii_letters,
    "base": ALNUM + "+/",
    "digits": string.digits,
    "hex": "0123456789abcdef",
    "lower": string.ascii_lowercase + string.digits,
    "mixed": ALNUM + "!#%*^-_",
    "upper": string.ascii_uppercase + "234567",
    "url": ALNUM + "-_",
}
WORDS: list[str] = re.findall(
    r"\S+",
    "amber anchor badger bamboo biscuit canyon cobalt copper dragon falcon fennel garden "
    "glacier harbor hazel island jasper kettle lantern mango marble meadow monkey nutmeg orchid "
    "otter pepper pickle purple rabbit rocket saffron summer thunder tiger tulip velvet walnut "
    "willow winter yellow zebra ",
)
APPS: list[str] = re.findall(
    r"\S+",
    "billing catalog checkout ingest ledger notifier orders reports search shipping ",
)
SLOT = re.compile("«([^»]+)»|⟨([^⟩]+)⟩")


def _chars(rng: random.Random, alphabet: str, length: int) -> str:
    return "".join(rng.choices(ALPHABETS[alphabet], k=length))


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _segment(fields: dict[str, str | int]) -> str:
    data = json.dumps(fields, separators=(",", ":")).encode()
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _human(rng: random.Random, symbols: bool) -> str:
    """A password as a person would choose it."""
    first, second = rng.sample(WORDS, 2)
    mark = rng.choice("!@#*") if symbols else ""
    leet = first.title().translate(str.maketrans("aeio", "4310"))
    return rng.choice(
        [
            f"{first.title()}{rng.randint(1975, 2026)}{mark}",
            f"{first}{second}{rng.randint(1, 99)}",
            f"{first.title()}{mark}{second.title()}{rng.randint(1, 9)}",
            f"{leet}{mark}{rng.randint(100, 999)}",
            f"{first}_{second}{rng.randint(10, 99)}",
            f"{first}{second}",
        ]
    )


def _named(rng: random.Random, kind: str) -> str:
    match kind:
        case "app":
            return rng.choice(APPS)
        case "human":
            return _human(rng, symbols=True)
        case "plain":
            return _human(rng, symbols=False)
        case "phrase":
            return " ".join(rng.sample(WORDS, 4))
        case "dashed":
            return "-".join(rng.sample(WORDS, 4))
        case "uuid":
            return str(uuid.UUID(int=rng.getrandbits(128), version=4))
        case "bytes":
            return _base64(rng.randbytes(32))
        case "longbytes":
            return _base64(rng.randbytes(64))
        case "encoded":
            return _base64(_human(rng, symbols=True).encode())
        case "basic":
            return _base64(f"{rng.choice(APPS)}:{_human(rng, symbols=True)}".encode())
        case "jwt":
            head = _segment({"alg": "HS256", "typ": "JWT"})
            body = _segment({"sub": _chars(rng, "hex", 12), "exp": rng.randint(2**30, 2**31)})
            return f"{head}.{body}.{_chars(rng, 'url', 43)}"
        case "slack":
            team, bot = _chars(rng, "digits", 12), _chars(rng, "digits", 13)
            return f"xoxb-{team}-{bot}-{_chars(rng, 'alnum', 24)}"
        case "sendgrid":
            return f"SG.{_chars(rng, 'url', 22)}.{_chars(rng, 'url', 43)}"
        case "finegrained":
            return f"github_pat_{_chars(rng, 'alnum', 22)}_{_chars(rng, 'alnum', 59)}"
        case "telegram":
            return f"{_chars(rng, 'digits', 10)}:AA{_chars(rng, 'url', 33)}"
        case "sshpublic":
            head_bytes = b"\0\0\0\x0bssh-ed25519\0\0\0\x20"
            return _base64(head_bytes + rng.randbytes(32))
    raise ValueError(f"unknown kind: {kind}")


def _draw(rng: random.Random, kind: str) -> str:
    shape = re.fullmatch(r"(?:(.+)\+)?([a-z]+)(\d+)", kind)
    if shape is None:
        return _named(rng, kind)
    return (shape[1] or "") + _chars(rng, shape[2], int(shape[3]))


def _templates() -> list[tuple[str, str, bool]]:
    """(family, template, is_secret)"""
    source = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
    parts = re.split(r"^@@ (secret|harmless) (\S+)\n", source, flags=re.MULTILINE)
    return [
        (family, body.rstrip("\n"), side == "secret")
        for side, family, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
    ]


def _fill(rng: random.Random, template: str, filling: int) -> tuple[str, str]:
    """(text, value)"""
    values: list[str] = []

    def replace(slot: re.Match[str]) -> str:
        if slot[2]:
            return _draw(rng, slot[2])
        kind = slot[1]
        values.append(kind[1:].split("¦")[filling] if kind.startswith("=") else _draw(rng, kind))
        return values[-1]

    text = SLOT.sub(replace, template)
    (value,) = values
    return text, value


def cases(seed: int) -> list[Case]:
    rng = random.Random(seed)
    return [
        Case(family, *_fill(rng, template, filling), is_secret)
        for family, template, is_secret in _templates()
        for filling in range(FILLINGS)
    ]
