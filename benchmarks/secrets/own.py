"""The corpus that the rules were written against: model-labelled, with made-up secrets.

In the templates, a line is `FAMILY | TEXT`, and `↵` is a line break. `«A¦B»` makes one case for
each choice. `⟨SHAPE⟩` is drawn from the seed.
"""

import base64
import random
import re
import string
from collections.abc import Iterator
from pathlib import Path

from benchmarks.secrets.cases import Case

_ALPHANUMERIC = string.ascii_letters + string.digits
_ALPHABETS = {
    "a": _ALPHANUMERIC,
    "b": _ALPHANUMERIC + "+/",
    "d": string.digits,
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "u": string.ascii_uppercase + "234567",
    "w": _ALPHANUMERIC + "-_",
}
_WORDS = "amber falcon harbor meadow copper lantern walnut thunder velvet orchid summit pepper"


def cases(seed: int) -> list[Case]:
    draw = random.Random(seed)
    return [*_read("secret.txt", draw, True), *_read("harmless.txt", draw, False)]


def _read(name: str, draw: random.Random, is_secret: bool) -> Iterator[Case]:
    for line in Path(__file__).with_name(name).read_text("utf-8").splitlines():
        family, _, template = line.replace("↵", "\n").partition(" | ")
        before, choices, after = re.split("[«»]", template)
        for choice in choices.split("¦"):
            value = _filled(choice, draw)
            text = _filled(before, draw) + value + _filled(after, draw)
            yield Case(family, text.replace("⟨same⟩", value), value, is_secret)


def _filled(text: str, draw: random.Random) -> str:
    return re.sub(r"⟨(?!same)(\w+)⟩", lambda blank: _drawn(blank[1], draw), text)


def _drawn(shape: str, draw: random.Random) -> str:
    words = draw.sample(_WORDS.split(), 3)
    match shape:
        case "human":
            return f"{words[0].title()}{draw.randrange(10, 2030)}{draw.choice('!#*@')}"
        case "simple":
            return f"{words[0]}{draw.randrange(10, 999)}"
        case "phrase":
            return "-".join(words)
        case "letters":
            return "".join(words)
        case "strong":
            return "".join(_drawn("a4", draw) + draw.choice("&!#%^*+~") for _ in range(3)) + "x7"
        case "uuid":
            return "-".join(_drawn(f"h{length}", draw) for length in (8, 4, 4, 4, 12))
        case "pair":
            return base64.b64encode(f"{words[0]}:{_drawn('a14', draw)}".encode()).decode()
        case "encoded":
            return base64.b64encode(_drawn("strong", draw).encode()).decode()
        case "pem":
            return "PRIVATE KEY-----"
    return "".join(draw.choices(_ALPHABETS[shape[0]], k=int(shape[1:])))
