import base64
import gzip
import json
import zlib
from pathlib import Path

import brotli
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from litmus_format.bundles import open_cassette
from litmus_format.codings import BodyDecoder
from litmus_format.errors import LimitExceeded, Unreadable
from litmus_format.limits import Limits
from litmus_format.splitting import Splitter
from support import forge

MADE = Path("made.cassette.jsonl")
KEY = "canary-Key/with+odd=chars-0123456789"

JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=4),
)


def split_json(body, before=b""):
    splitter = Splitter()
    splitter.split(before)
    return splitter.split(body)


@given(JSON, st.sampled_from([None, 0, 2]), st.booleans())
def test_pieces_always_join_to_the_exact_request(value, indent, escaped):
    body = json.dumps(value, indent=indent, ensure_ascii=escaped).encode()
    assert b"".join(split_json(body)) == body


@given(st.lists(JSON, max_size=6), JSON, st.data())
@pytest.mark.slow
def test_the_request_before_never_changes_how_one_is_cut(history, other, data):
    indent, kept = data.draw(st.sampled_from([None, 1])), data.draw(st.integers(0, 6))
    earlier = json.dumps({"input": history}, indent=indent).encode()
    for request in (
        {"other": other, "input": [*history, {"k": other}]},
        {"input": [*history[:kept], other, *history[kept:]]},
        {"nested": {"input": history}, "input": history[:kept]},
        [history],
    ):
        body = json.dumps(request, indent=indent).encode()
        assert split_json(body, earlier) == split_json(body)
        assert split_json(body[:-1], earlier) == [body[:-1]]


def test_no_cut_falls_inside_a_name_or_a_string():
    assert split_json(b'{"id2":2,"a":[1, "1"]}') == [b'{"id2":2', b',"a":[1', b', "1"', b"]}"]
    assert split_json(b'{"a":[1,2,34]}', b'{"a":[1,2,3]}') == [b'{"a":[1', b",2", b",34", b"]}"]
    assert split_json(twice := b'{"a":"key-1-2","a":1}') == [twice]


@pytest.mark.parametrize("body", [b'{"a":1.10,"b":12345678901234567890123,"a":[]}', b"{", b'{"a":"\\ud83d"} '])
def test_json_that_a_parser_would_alter_is_stored_to_the_byte(body):
    with forge.recording() as recorder:
        forge.exchange(recorder, body, [body])
    (exchange,) = open_cassette(MADE).exchanges
    assert exchange.request_body == exchange.response_body == body


def test_resent_history_is_stored_once():
    history = []
    with forge.recording() as recorder:
        for turn in range(20):
            history.append({"role": "user", "content": f"message-{turn}-end"})
            forge.exchange(recorder, {"system": "long " * 999, "messages": history, "n": turn}, [b"ok"])
    text = MADE.read_text()
    assert [text.count(f"message-{turn}-end") for turn in range(20)] == [1] * 20
    assert text.count("long " * 999) == 1


@pytest.mark.parametrize(
    ("url", "headers"),
    [
        (forge.CHAT, [("Authorization", f"Bearer {KEY}")]),
        (forge.CHAT, [("authorization", "Basic " + base64.b64encode(f"me:{KEY}".encode()).decode())]),
        (forge.CHAT, [("X-Api-Key", KEY)]),
        (forge.CHAT, [("Referer", f"https://models.test/?api_key={KEY}")]),
        (forge.CHAT, [("Cookie", f'session="{KEY}"')]),
        (forge.CHAT, [("x-goog-api-key", KEY)]),
        (forge.CHAT, [("X-Amz-Security-Token", KEY)]),
        (forge.CHAT, [("COOKIE", f"theme=dark; session={KEY}")]),
        (forge.CHAT, [("Sec-WebSocket-Protocol", f"realtime, openai-insecure-api-key.{KEY}")]),
        (f"{forge.CHAT}?alt=sse&key=canary-Key%2Fwith%2Bodd%3Dchars-0123456789", []),
    ],
)
def test_a_credential_reaches_the_disk_nowhere(url, headers):
    escaped = json.dumps(json.dumps({"key": KEY})).replace("/", "\\\\/").encode()
    with forge.recording() as recorder:
        forge.exchange(recorder, {"messages": [f"my key is {KEY}"]}, [escaped], url, headers)
        recorder.control("stderr", f"401 for {KEY}".encode())
        recorder.note("command", ["curl", KEY])
    assert "canary" not in MADE.read_text()
    assert '"type":"scrubbed"' in MADE.read_text()


def test_a_dummy_key_is_left_in_the_text_where_it_is_a_word():
    with forge.recording() as recorder:
        forge.exchange(recorder, b"a test", [b"ok"], headers=[("authorization", "Bearer test")])
    (exchange,) = open_cassette(MADE).exchanges
    assert exchange.request_body == b"a test"
    assert exchange.request_headers == [("authorization", "[REDACTED:credential]")]


@pytest.mark.parametrize("cut", range(1, len(KEY), 3))
def test_a_credential_split_across_deltas_or_segments_is_scrubbed(cut):
    def delta(text):
        return b'data: {"choices":[{"delta":{"content":%b}}]}\n\n' % json.dumps(text).encode()

    with forge.recording() as recorder:
        recorder.credentials.learn(KEY)
        # The padding makes the segment due just between the two halves.
        forge.exchange(recorder, b"", [delta("x " * 200_000 + KEY[:cut]), delta(KEY[cut:] + "!")])
        for piece in (KEY[:cut], KEY[cut:]):
            recorder.control("receive", json.dumps({"params": {"delta": piece}}).encode())
    cassette = open_cassette(MADE)
    assert [json.loads(c.data[6:])["choices"][0]["delta"]["content"][-21:] for c in cassette.exchanges[0].chunks()] == [
        "[REDACTED:credential]",
        "!",
    ]
    assert MADE.read_text().count("[REDACTED:credential]") == 2


CODINGS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda d: brotli.compress(d, quality=1),
    "zstd": zstandard.compress,
}


@pytest.mark.parametrize("coding", CODINGS)
def test_bodies_are_decoded_as_they_arrive_and_a_bomb_is_refused(coding):
    text = "données ".encode() * 500
    packed, decoder = CODINGS[coding](text), BodyDecoder(coding, Limits())
    assert b"".join(decoder.decode(packed[at : at + 7]) for at in range(0, len(packed), 7)) == text
    with pytest.raises(LimitExceeded, match="body-bytes"):
        BodyDecoder(coding, Limits(body_bytes=10_000)).decode(CODINGS[coding](bytes(9_000_000)))
    with pytest.raises(Unreadable, match=f"not valid {coding}"):
        BodyDecoder(coding, Limits()).decode(b"\xff" * 64)


def test_the_credentials_in_a_token_exchange_and_for_an_mcp_server_are_not_stored():
    with forge.recording() as recorder:
        recorder.credentials.learn_environment({"EOS_TOKEN": "<|endoftext|>"})
        issued = [b'{"access_token":"FAKE-acc', b'ess-0123456","expires_in":60}']
        forge.exchange(recorder, b"client_secret=FAKE-secret-0123456", issued, "https://auth.test/token")
        servers = [
            {"authorization_token": "FAKE-mcp-0123456"},
            {"headers": {"Authorization": "Bearer FAKE-mcp-654321"}},
        ]
        forge.exchange(recorder, {"mcp_servers": servers, "input": {"assertion": "ordinary<|endoftext|>"}}, [b""])
    assert "FAKE" not in MADE.read_text()
    assert "ordinary<|endoftext|>" in MADE.read_text()


@pytest.mark.parametrize(
    ("key", "spelled"),
    [("plain-key-0123456", rb"pl\u0061in-key-0123456"), ("slashed/key-0123456", rb"slashed\/key-0123456")],
)
def test_a_credential_is_found_however_json_spells_it(key, spelled):
    with forge.recording() as recorder:
        forge.exchange(recorder, b'{"a":"%b"}' % spelled, [b""], headers=[("x-api-key", key)])
    assert open_cassette(MADE).exchanges[0].request_body == b'{"a":"[REDACTED:credential]"}'
