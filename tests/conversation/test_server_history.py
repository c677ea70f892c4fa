from pathlib import Path

from litmus.interchange.importing import read_foreign, record_foreign
from litmus_conversation.recorded import read_calls
from litmus_format.bundles import open_cassette
from litmus_format.limits import DEFAULT_LIMITS
from support import forge


def imported(file):
    with forge.recording() as recorder:
        record_foreign(read_foreign(file.read_bytes(), file.name, DEFAULT_LIMITS), recorder)
    return read_calls(open_cassette(Path("made.cassette.jsonl")))


def test_a_real_anthropic_compaction(shared):
    compacting, after = imported(shared / "server-compaction" / "anthropic.yaml")
    assert compacting.answer.summary.startswith("The user provided a very long context")
    assert (compacting.answer.usage.input, compacting.answer.usage.output) == (55_416, 133)
    assert [m.role for m in after.prompt.messages] == ["system", "assistant", "assistant", "user"]
    assert after.prompt.messages[1:3] == compacting.answer.messages()
    assert after.prompt.discarded == compacting.prompt.messages[1:]


def test_a_real_in_line_item_ends_the_history_before_it(shared):
    *_, compacting, after = imported(shared / "server-compaction" / "openai-in-line.yaml")
    assert [m.opaque or m.text for m in after.prompt.messages] == [compacting.answer.opaque, "What is 2+2?"]
    assert len(after.prompt.discarded) == 6


def test_a_real_conversation_loses_nothing(shared):
    first, second = imported(shared / "server-compaction" / "openai-conversation.yaml")
    assert [m.role for m in first.prompt.messages] == ["system", "user"]
    assert second.prompt.messages[:-1] == first.prompt.messages + first.answer.messages()
