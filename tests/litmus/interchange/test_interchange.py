import base64
import gzip
import json
from pathlib import Path

import httpx
import pytest
import vcr
import yaml

from litmus.interchange import har, vcr_file
from litmus.interchange.foreign import exchanges_of
from litmus.interchange.importing import open_foreign, read_foreign
from litmus_conversation.session_files import files
from litmus_format.bundles import open_cassette
from litmus_format.errors import LimitExceeded, LitmusError
from litmus_format.limits import DEFAULT_LIMITS
from support import every_byte, forge, litmus, only_run, verified

SAMPLES = {
    "anthropic-stream-thinking.yaml": (1, "**Pouch**", []),
    "anthropic-stream.polly.har": (1, "a joke about OpenTelemetry", []),
    "bedrock-stream-tools.langchain.yaml.gz": (2, "sunny", ["get_weather"]),
    "gemini-array-stream-tools.yaml": (3, "How about Charles and Sammy?", ["pelican_name_generator"] * 2),
    "gemini-sse-tools.pydantic.yaml": (2, "The capital of Mexico is Mexico City.", ["get_country"]),
    "openai-chat-legacy-httpx.yaml": (1, "Hello, World!", []),
    "openai-chat-stream-tools.pydantic.yaml": (2, "The capital of the UK is London.", ["get_capital"]),
    "openai-chat-tools.polly.har": (1, "", ["get_current_weather"]),
    "openai-responses-gzip.yaml": (2, "2,869,461", ["multiply"]),
    "openai-responses-stream-tools.yaml": (2, "2,869,461", ["multiply"]),
}


def read(data):
    return read_foreign(data if isinstance(data, bytes) else data.encode(), "f", DEFAULT_LIMITS)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_public_recording_imports_with_its_text_and_tool_calls(shared, name):
    count, text, tools = SAMPLES[name]
    said = litmus("import", shared / "recordings" / name).said
    exchanges = json.loads(litmus("show cassettes --json").stdout)["exchanges"]
    assert len(exchanges) == count
    assert text in exchanges[-1]["text"]
    assert [call["name"] for exchange in exchanges for call in exchange["tool_calls"]] == tools
    assert said.count("request body was stored parsed") == ("pydantic" in name)
    assert ("already decoded" in said) == ("legacy" in name)
    assert b"EXAMPLE-cookie" not in every_byte("cassettes")


@pytest.mark.parametrize("name", SAMPLES)
def test_a_public_recording_reads_alike_however_it_was_saved(shared, name):
    data = (shared / "recordings" / name).read_bytes()
    text = (gzip.decompress(data) if name.endswith(".gz") else data).decode()

    def reverse(value):
        if isinstance(value, dict):
            return {key: reverse(value[key]) for key in reversed(value)}
        return list(map(reverse, value)) if isinstance(value, list) else value

    if name.endswith(".har"):
        reshaped = json.dumps(reverse(json.loads(text)), indent="\t")
    else:
        reshaped = yaml.safe_dump(reverse(yaml.safe_load(text)), indent=6, sort_keys=False)
    encodings = [text.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be")]
    for variant in [text.replace("\n", "\r\n"), reshaped, *encodings]:
        assert read(variant) == read(data)


def test_an_import_is_labelled_and_drops_a_key_that_a_gzipped_body_repeats():
    key = "imported-key-0123456789"
    packed = gzip.compress(f'{{"echo":"{key}"}}'.encode())
    text = json.dumps([base64.b64encode(half).decode() for half in (packed[:9], packed[9:])])
    response = {
        "status": 200,
        "headers": [{"name": "Content-Encoding", "value": "gzip"}],
        "content": {"text": text, "encoding": "base64"},
    }
    entries = [
        {"request": {"method": "GET", "url": "https://models.test/a"}, "response": response},
        {"request": {"method": "GET", "url": f"https://models.test/b?key={key}"}, "response": {"status": 0}},
    ]
    Path("in.har").write_text(json.dumps({"log": {"entries": entries}}))
    litmus("import in.har")
    assert verified("cassettes")["cassettes"][0]["source"] == "imported"
    assert b'echo\\":\\"[REDACTED:credential]' in every_byte("cassettes")
    assert key.encode() not in every_byte("cassettes")


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("interactions: []", "holds no exchange"),
        ("hello: world", "neither a vcrpy cassette"),
        ("interactions:\n- request: {uri: x}\n  response: {}", "missing required field `method`"),
        ("interactions:\n- request: {uri: x, method: GET}\n  response: {}", "interaction 1: its response has no status"),
        ("a: 1\ninteractions: !!python/object/apply:os.getcwd []", "line 2 is not JSON or plain YAML"),
        ("interactions: " + "[" * 100_000, "depth"),
        ("interactions: &a [*a]", "contains itself"),
        (BOMB, "aliases expanded"),
        (b"interactions: caf\xe9", "not UTF-8"),
    ],
    ids=lambda value: repr(value)[:30],
)  # fmt: skip
def test_a_bad_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(LitmusError, match=cause):
        read(text)


def test_an_export_plays_in_stock_vcrpy_and_imports_again():
    chunks = ["data: é\r\n\r\n".encode(), b"data: [DONE]\n\n"]
    with forge.recording() as recorder:
        forge.exchange(recorder, b'{"a": 1}', chunks, headers=[("authorization", "Bearer x")])
        forge.exchange(recorder, b"\xff", [b"\x00\xfe"])
    for kind in ("vcr", "har"):
        litmus(f"export made.cassette.jsonl --format {kind} --output out.{kind}")
        again = read(Path(f"out.{kind}").read_bytes())
        assert [(e.request_body, e.response_body) for e in again] == [
            (b'{"a": 1}', b"".join(chunks)),
            (b"\xff", b"\x00\xfe"),
        ]
    with vcr.use_cassette("out.vcr", record_mode="none", match_on=["uri", "raw_body"]):
        assert httpx.post(forge.CHAT, content=b'{"a": 1}').content == b"".join(chunks)


def test_har_keeps_a_websockets_messages():
    with forge.recording() as recorder:
        call = recorder.request("GET", "https://models.test/socket", [("upgrade", "websocket")], b"")
        call.respond(101, [])
        frames = [("client", b"hi", False), ("server", b"\xff", True), ("server", b"bye", False)]
        for frame in frames:
            call.frame(*frame)
        call.end()
    assert "Left out 1" in litmus("export made.cassette.jsonl --format vcr").said
    litmus("export made.cassette.jsonl --format har --output a.har")
    litmus("import a.har")
    assert read(litmus("export --format har", only_run()).stdout)[0].frames == frames


def test_an_import_drops_the_credentials_of_a_token_exchange():
    request = {"method": "POST", "uri": "https://auth.test/token", "body": "a=1&client_secret=FAKE%2Fsecret-0123456"}
    response = {"status": 200, "body": {"string": '{"refresh_token": "FAKE-token-0123456"}'}}
    Path("in.json").write_text(json.dumps({"interactions": [{"request": request, "response": response}]}))
    litmus("import in.json")
    assert b"FAKE" not in every_byte("cassettes")


def test_an_import_drops_a_token_from_a_long_body_too():
    body = json.dumps({"access_token": "FAKE-token-0123456", "padding": "x" * 70_000})
    request, response = {"method": "GET", "uri": "https://auth.test/token"}, {"status": 200, "body": body}
    Path("in.json").write_text(json.dumps({"interactions": [{"request": request, "response": response}]}))
    litmus("import in.json")
    assert b"FAKE" not in every_byte("cassettes")


def test_a_file_past_the_import_limit_is_refused_unread():
    with Path("huge.har").open("wb") as file:
        file.write(b'{\n  "log": {\n' + b"\n" * 100_000)
        file.truncate(600 << 20)
    with pytest.raises(LimitExceeded, match=r"huge\.har is past the import-bytes limit of 536,870,912"):
        open_foreign(Path("huge.har"), DEFAULT_LIMITS)


@pytest.mark.parametrize("exchanges", [0, 1, 3])
def test_a_streamed_export_is_spelled_as_one_document(exchanges):
    with forge.recording() as recorder:
        for number in range(exchanges):
            call = recorder.request("POST", "https://example.test/", [], b"line\n" * 40 * number)
            call.respond(200, [])
            call.end()
    cassette = open_cassette(Path("made.cassette.jsonl"))
    as_har, as_vcr = "".join(har.write(cassette, "1")), "".join(vcr_file.write(exchanges_of(cassette)))
    assert as_har == json.dumps(json.loads(as_har), indent=2) + "\n"
    assert as_vcr.partition("\n")[2] == yaml.dump(
        yaml.safe_load(as_vcr), Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    )
    assert len(json.loads(as_har)["log"]["entries"]) == len(yaml.safe_load(as_vcr)["interactions"]) == exchanges


@pytest.mark.parametrize("opening", ["interactions:\n", '{\n  "log": {\n'])
def test_a_recording_is_not_read_through_in_search_of_a_session(opening, monkeypatch):
    Path("recording").write_text(opening)
    monkeypatch.delattr(files, "utf8_lines")
    assert files.open_session(Path("recording"), DEFAULT_LIMITS) is None
