"""Loading a stranger's YAML or JSON file as plain data, within the limits."""

from typing import Any

import msgspec
import yaml

from litmus_format import jsonio
from litmus_format.codings import BodyDecoder
from litmus_format.errors import Unreadable
from litmus_format.limits import Limits
from litmus_format.textfiles import decode_text

_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_SafeLoader):  # type: ignore[misc]
    """Builds only plain data. Old vcrpy files tag some of that as Python's."""


for _tag in ("python/unicode", "python/str", "timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", yaml.SafeLoader.construct_yaml_str)
_Loader.add_constructor("tag:yaml.org,2002:python/tuple", yaml.SafeLoader.construct_yaml_seq)


def load_document(data: bytes, name: str, limits: Limits) -> Any:
    if data.startswith(b"\x1f\x8b"):
        data = BodyDecoder("gzip", limits).decode(data)
    text = decode_text(data, name)
    if not text.strip():
        raise Unreadable(f"{name} is empty.")
    if text.startswith('{"n":1,'):
        raise Unreadable(f"{name} is a litmus cassette already.")
    if text.lstrip().startswith("{"):
        encoded = text.encode()
        jsonio.check_depth(encoded, limits, name)
        if (document := jsonio.decode(encoded, jsonio.ANY, limits)) is not None:
            return document
    try:
        _check_size(text, name, limits)
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError, KeyError, IndexError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{name} line {mark.line + 1}" if mark else name
        cause = getattr(error, "problem", None) or " ".join(str(error).split())
        raise Unreadable(f"{place} is not JSON or plain YAML: {cause}.") from None


def _check_size(text: str, name: str, limits: Limits) -> None:
    """Measure before building: nesting can crash the C loader, and aliases multiply."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    total = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            total += 2
            limits.check("json_depth", len(opened), name)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = total - start
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            total += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            if any(event.anchor == anchor for anchor, _ in opened):
                raise Unreadable(f"{name} has an alias that contains itself.")
            total += sizes.get(event.anchor, 0)
            limits.check("body_bytes", total - len(text), f"{name}, with its aliases expanded,")


def shaped(document: Any, kind: Any, name: str, layout: str) -> Any:
    try:
        return msgspec.convert(document, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Unreadable(f"{name} is not laid out as {layout}: {error}.") from None
