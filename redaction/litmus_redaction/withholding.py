"""`--withhold`: whole texts that go because of what they are for, whatever they say."""

from collections.abc import Callable, Iterator

from litmus_conversation.clients import traits_of
from litmus_conversation.dialects import all_dialects, dialect_for, path_of
from litmus_conversation.dialects.neutral import Prompt
from litmus_conversation.session_files.reading import HABITS
from litmus_conversation.session_files.records import Records
from litmus_conversation.session_files.stored import imported_client, stored_files
from litmus_format import events
from litmus_format.cassette import Cassette
from litmus_format.edits import WITHHELD
from litmus_format.events import Part
from litmus_redaction.texts import new_in_request
from litmus_suites.scenarios.fixture import ScenarioFixture


def _system_prompts(cassette: Cassette) -> dict[str, str]:
    """What a verdict rests on stays: the markers of a call's kind, and a scenario's own texts."""
    traits = traits_of(cassette)
    markers = [*traits.summary_markers, *traits.side_markers]
    if scenario := cassette.note("scenario", ScenarioFixture):
        markers += [step.text for step in scenario.steps if step.text]
    texts = set(_in_session_files(cassette))
    for prompt in filter(None, _prompts(cassette)):
        texts.update(message.text for message in prompt.messages if message.role == "system")
    return {
        text: " ".join([WITHHELD, *(marker for marker in markers if marker in text)])
        for text in sorted(texts)
        if text and not text.startswith(WITHHELD)
    }


def _in_session_files(cassette: Cassette) -> Iterator[str]:
    """An imported session has no requests, but some clients write their prompt into its files."""
    habits = HABITS.get(imported_client(cassette) or "")
    if habits is None:
        return
    for lines in stored_files(cassette):
        for _, record in Records(lines, cassette.limits):
            for selector in habits.system_prompts:
                yield from (text for text in selector.values([record]) if isinstance(text, str))


def _prompts(cassette: Cassette) -> Iterator[Prompt | None]:
    seen: dict[object, set[Part]] = {}
    for exchange in cassette.exchanges:
        known = dialect_for(exchange.url)
        frames = [event.body for _, event in exchange.flow if isinstance(event, events.Frame)]
        for parts in (exchange.request.body, *frames):
            body = cassette.join(new_in_request(cassette, parts, seen.setdefault(known, set())))
            # Other endpoints take the same shapes: token counting, and many a local server's own.
            for dialect in [known] if known else all_dialects():
                yield dialect.read_prompt(body, path_of(exchange.url), cassette.limits)


#: For each name that `--withhold` takes: the texts of a cassette that go, each with what stands
#: for it. A text goes wherever it is a whole JSON string, under any number of escapes.
KINDS: dict[str, Callable[[Cassette], dict[str, str]]] = {
    "system": _system_prompts,
    "dataset": lambda _: {},  # a pass of its own, in `withheld_dataset`
}
