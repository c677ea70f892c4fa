"""Fills an HTML template. Every value is escaped, and its control characters are spelled out."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from litmus_reports.text import inert


def fill(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("litmus_reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
    )
    return environment.get_template(template).render(values)


def with_code(text: str) -> Markup:
    return wrap_matches(text, "`([^`]+)`", Markup("<code>{}</code>"))


def wrap_matches(text: str, pattern: str, tag: Markup) -> Markup:
    """`pattern` has one group, so every second text of the split is a match."""
    texts = re.split(pattern, inert(text))
    texts[1::2] = [tag.format(match) for match in texts[1::2]]
    return Markup().join(texts)
