"""What decides how much of a file Claude Code loads: each row's parent, time and answer."""

from collections.abc import Iterator

from litmus_conversation.dialects.members import mapping, string
from litmus_conversation.session_files.formats import Link
from litmus_conversation.session_files.log import seconds
from litmus_conversation.session_files.records import Records


def links(records: Records) -> Iterator[Link]:
    """Of the main thread's rows. One that is written twice counts where it first stands."""
    seen = set()
    for line, record in records:
        key = string(record.get("uuid"))
        if not key or key in seen or record.get("isSidechain") or "parentUuid" not in record:
            continue
        seen.add(key)
        yield Link(
            line,
            key,
            parent=string(record["parentUuid"]),
            time=seconds(record.get("timestamp")),
            answer=string(mapping(record.get("message")).get("id")),
            is_progress=record.get("type") == "progress",
        )
