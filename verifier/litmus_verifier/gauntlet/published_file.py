"""The layout of a results.json of the reference harness (czip-continuity-gauntlet)."""

from pathlib import Path
from typing import Annotated, Any

import msgspec

from litmus_format import jsonio
from litmus_format.errors import Refused, Unreadable
from litmus_format.limits import Limits
from litmus_format.manifest import MANIFEST
from litmus_format.textfiles import read_text
from litmus_suites.gauntlet.dataset import SCHEMA

_Count = int | None
_Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e9)]


class PublishedUsage(msgspec.Struct):
    prompt_tokens: _Count = None
    completion_tokens: _Count = None


class _Step(msgspec.Struct):
    model: str | None = None
    usage: PublishedUsage | None = None
    tool: dict[str, Any] | None = None
    result: Any = None


class PublishedRow(msgspec.Struct):
    id: str
    arm: str
    error: str | None = None
    expected: str = ""
    answer: Any = None
    gold_evidence: tuple[int, ...] = ()
    cited_evidence: Any = None
    correct: bool = False
    grounded: bool = False
    evidence_read: bool = False
    tool_calls: int = 0
    input_chars: int = 0
    usage: PublishedUsage | None = None
    latency_seconds: _Seconds = 0
    trace: tuple[_Step, ...] = ()


class Figures(msgspec.Struct):
    total: int
    accuracy: float
    grounded_accuracy: float
    tool_calls: int
    input_chars: int
    prompt_tokens: _Count


class _Preparation(msgspec.Struct):
    calls: int = 0
    input_chars: int = 0
    seconds: _Seconds = 0
    usage: PublishedUsage | None = None


class _Pack(msgspec.Struct):
    paket_bayt: _Count = None


class Results(msgspec.Struct):
    results: Annotated[tuple[PublishedRow, ...], msgspec.Meta(min_length=1)]
    summary: dict[str, Figures]
    model: str | None = None
    dataset_sha256: str | None = None
    czip_sha256: str | None = None
    summary_setup: _Preparation | None = None
    pack_stats: _Pack | None = None
    pack_seconds: _Seconds | None = None


def is_published(path: Path) -> bool:
    return path.suffix.lower() == ".json" and path.name != MANIFEST and path.is_file()


def read_results(path: Path, name: str, limits: Limits) -> Results:
    try:
        data = read_text(path, limits).encode()
    except Refused as error:
        raise Unreadable(str(error)) from None
    jsonio.check_depth(data, limits, name)
    try:
        document = msgspec.json.decode(data)
        if not _is_results(document):
            raise Refused(
                f"{name} is not a cassette or the reference harness's results. No verdict is read "
                "from a litmus results.json: verify the folder that it is in."
            )
        return msgspec.convert(document, Results)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"{name} is not a readable results file: {error}.") from None


def _is_results(document: object) -> bool:
    """A dataset has the same schema name, and `messages` besides."""
    if not isinstance(document, dict):
        return False
    return document.get("schema") == SCHEMA and "messages" not in document
