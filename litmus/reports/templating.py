"""Fills an HTML template. Every value is escaped, and its control characters are spelled out."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from litmus.reports.text import inert


def fill(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("litmus.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
    )
    return environment.get_template(template).render(values)
