"""Reading, searching and comparing part by part gives what the whole request gives."""

import json
import random
from itertools import pairwise
from pathlib import Path

import pytest

from litmus.comparing.requests import MaskedRequests, differing
from litmus_conversation import prompts
from litmus_conversation.body_search import BodySearch
from litmus_conversation.dialects import anthropic, openai_responses, path_of
from litmus_conversation.long_messages import LongMessage
from litmus_conversation.recorded import read_calls
from litmus_conversation.search import Needle, layers
from litmus_explain.transcript import read_transcript
from litmus_format import parts
from litmus_format.bundles import open_cassette
from litmus_format.errors import LimitExceeded
from litmus_format.limits import DEFAULT_LIMITS
from litmus_format.splitting import Splitter
from litmus_proxy.replay.masks import Masks, same
from litmus_reports.transcript import blocks
from support import EXAMPLES, wire

MADE = Path("made.cassette.jsonl")


def user(text):
    return {"role": "user", "content": text}


def stored(cut_body):
    return dict(enumerate(cut_body)), tuple(range(len(cut_body)))


def read(reader, cut_body):
    held, body = stored(cut_body)
    return prompts.Prompts(held, DEFAULT_LIMITS).read(reader, "", body)


def test_real_clients_prompts_read_as_they_do_whole():
    files = sorted(EXAMPLES.glob("*/02.cassette.jsonl"))
    calls = [call for file in files for call in read_calls(open_cassette(file))]
    assert len({call.dialect for call in calls}) >= 3
    for call in calls:
        path = path_of(call.exchange.url)
        assert call.sent == call.dialect.read_prompt(call.request_body, path, DEFAULT_LIMITS)


def test_a_resent_message_is_decoded_once():
    history = [user("one"), user("two"), user("three")]
    asked = [("POST /v1/messages", {"messages": history[:n]}, {}) for n in (2, 3)]
    first, second = (call.sent.messages for call in wire.recorded(*asked))
    assert first[1] is second[1] and second[2].text == "three"


@pytest.mark.parametrize(
    "cut_body",
    [
        [b'{"messages":[{"content":"a"}', b',{"content":"b"}', b'],"messages":[{"content":"c"}]}'],
        [b'{"x":{"y":1', b',"messages":[{"content":"a"}', b',{"content":"b"}', b']},"messages":[]}'],
        [b'{"messages":[{"content":[{"text":"a"}', b',{"text":"b"}', b"]}]}"],
        [b'{"messages":[{"content":"a', b",{}", b'"}]}'],
        [b'{"messages":[{"content":"a"}', b',{"content":"b"}],"x":[{}', b"]}"],
        [b'{"messages":[{"content":"a"}', b',{"content":"b"}', b',"c"', b',{"content":"d"}', b"]}"],
        [b'{"messages":[{"content":"a"}', b',{"content":"\\ud83d"}', b"]}"],
        [b'{"messages":[{"content":"a"}', b',{"content":"\xff"}', b"]}"],
        [b'{"messages":[', b',{"content":"b"}', b"]}"],
    ],
)
def test_misleading_cuts_change_no_prompt(cut_body):
    assert read(anthropic, cut_body) == wire.asked(anthropic, b"".join(cut_body))


def test_items_that_speak_of_the_request_count_wherever_they_stand():
    items = [user("a"), {"type": "additional_tools", "tools": [{"name": "b"}]}, {"type": "compaction_trigger"}]
    body = json.dumps({"input": items, "tools": [{"name": "a"}]}).encode()
    prompt = read(openai_responses, Splitter().split(body))
    assert prompt == wire.asked(openai_responses, body)
    assert prompt.compact and [tool.name for tool in prompt.tools] == ["a", "b"]


def test_the_depth_limit_counts_from_the_top_of_the_request():
    def nested(depth):
        return [b'{"messages":[{}', b',{"content":%b}' % (b"[" * depth + b"]" * depth), b"]}"]

    assert read(anthropic, nested(197))
    with pytest.raises(LimitExceeded):
        read(anthropic, nested(198))


def test_long_texts_that_stay_on_disk_read_as_any_other(monkeypatch):
    history = [user(f" text {n} " * 600 * n) for n in range(1, 7)] + [user(" " * 600)]
    wire.recorded(*[("POST /v1/messages", {"messages": history[:n]}, {}) for n in (2, 5, 7, 3)])
    plain = read_transcript(open_cassette(MADE))
    monkeypatch.setattr(parts, "LONG_CASSETTE", 0)
    monkeypatch.setattr(prompts, "LONG_TEXT", 100)
    lazy = read_transcript(open_cassette(MADE))
    messages = lazy.exchanges[2].messages
    assert isinstance(messages[1], LongMessage) and messages[1] != messages[2]
    assert messages == plain.exchanges[2].messages and {*messages} == {*plain.exchanges[2].messages}
    for full in (True, False):
        assert list(blocks(lazy, full)) == list(blocks(plain, full))


def test_searching_parts_finds_what_searching_the_body_does():
    draw = random.Random(1)
    body = json.dumps({"model": "é-1", "n": 5, "messages": [user('a, "b"\nc'), user("d]")], "x": {}}).encode()
    for _ in range(300):
        cuts = [0, *sorted(draw.sample(range(len(body)), 3)), len(body)]
        anywhere = [body[start:end] for start, end in pairwise(cuts)]
        held, named = stored(draw.choice([Splitter().split(body), anywhere]))
        reading = draw.choice(list(layers(body.decode())))
        start = draw.randrange(len(reading))
        text = reading[start : start + draw.randint(1, 12)] + draw.choice(["", "", "z"])
        assert BodySearch(held, Needle(text)).holds(named) == bool(Needle(text).find(body.decode())), text


@pytest.mark.parametrize(
    "content", [r"a key-\u0037x b", r"\\u006Bey-7x", r"ke\u005cu0079-7x", r"ke\u\u0030079-7x", "`key`-*7x*"]
)
def test_a_word_that_is_spelled_with_escapes_is_not_passed_over(content):
    assert Needle("key-7x").find(content)


@pytest.mark.parametrize("ignore", [[], ["messages"], ["messages.1"], ["messages.*.content"], ["re:b|c"]])
def test_comparing_parts_finds_what_comparing_requests_does(ignore):
    draw, sides = random.Random(2), []
    for _ in range(2):
        histories = [[user("a"), *map(user, draw.choices("bbc", k=draw.randint(1, 2)))] for _ in range(30)]
        wire.recorded(*[("POST /v1/messages", {"messages": each}, {}) for each in histories])
        sides.append(MaskedRequests(open_cassette(MADE), Masks(ignore)))
        MADE.unlink()
    a, b = sides
    assert differing(a, b) == [n for n in range(30) if not same(a.whole(n), b.whole(n))]
