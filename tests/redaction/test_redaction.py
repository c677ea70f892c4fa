import base64
import json
from pathlib import Path
from urllib.parse import quote

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

import litmus
from litmus_conversation.dialects import anthropic, gemini, openai_chat, openai_responses, render
from litmus_conversation.dialects.neutral import Answer, Prompt, ToolCall
from litmus_format.edits import apply, find_escaped, literals
from support import every_byte, forge

MADE = "made.cassette.jsonl"
CANARY = 'Can"ary\\é/77'
URLS = {
    openai_chat: forge.CHAT,
    openai_responses: "https://models.test/v1/responses",
    anthropic: "https://models.test/v1/messages",
    gemini: "https://models.test/v1beta/models/m:streamGenerateContent",
}


def after_redaction(text, **options):
    with forge.recording() as recorder:
        forge.exchange(recorder, {"messages": [{"content": text}]}, [b""])
    litmus.redact(MADE, "copy", **options)
    return litmus.open("copy").exchanges[0].messages[0].text


# Built in pieces, so that no scanner takes this file for a leak.
@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("use sk-" + "proj-Ab1" * 5 + ".", "use [REDACTED:key]."),
        ("one\nsk-" + "ant-api03-" + "Zz9" * 20, "one\n[REDACTED:key]"),
        ("AIza" + "Sy0" * 12, "[REDACTED:key]"),
        ("ghp" + "_" + "a1B" * 12, "[REDACTED:key]"),
        ("AKIA" + "A1" * 8, "[REDACTED:key]"),
        ("xox" + "b-123-456-abcDEF", "[REDACTED:key]"),
        ("glpat" + "-" + "x1" * 10, "[REDACTED:key]"),
        ("sk" + "_live_" + "a1" * 12, "[REDACTED:key]"),
        ("eyJ" + "hbGciOiJIUzI1.eyJzdWIiOiIx.c2ln-_", "[REDACTED:jwt]"),
        ("-----BEGIN RSA PRIVATE" + " KEY-----\nMIIE\nabcd\n-----END RSA PRIVATE KEY-----\nok", "[REDACTED:private-key]\nok"),
        ("DB_PASSWORD=hunter2hunter2", "DB_PASSWORD=[REDACTED:key]"),
        ("DB_PASSWORD=correcthorse A_TOKEN=P@ssw0rd!2024 B_SECRET=$OTHER_VARIABLE", "DB_PASSWORD=[REDACTED:key] A_TOKEN=[REDACTED:key] B_SECRET=$OTHER_VARIABLE"),
        ("db:\n  password: Hunter2!Hunter\n  root_password: correcthorse\nx-api-key: 9f8e7d6c5b4a", "db:\n  password: [REDACTED:key]\n  root_password: [REDACTED:key]\nx-api-key: [REDACTED:key]"),
        ("api_key = \"9f8e7d6c5b4a\"; f({'secret': 'correcthorse'})", "api_key = \"[REDACTED:key]\"; f({'secret': '[REDACTED:key]'})"),
        ("aws_secret_access_key = wJalr/K7MDENG+bPx", "aws_secret_access_key = [REDACTED:key]"),
        ("AZURE_OPENAI_KEY=9f8e7d6c5b4a39281706 SORT_KEY=created_at", "AZURE_OPENAI_KEY=[REDACTED:key] SORT_KEY=created_at"),
        ("redis://:s3cret@cache mysql --password hunter2hunter2", "redis://:[REDACTED:key]@cache mysql --password [REDACTED:key]"),
        ("Authorization: Basic YWxpY2U6c3Vw\nCookie: a=1; b=2\nHost: x", "Authorization: Basic [REDACTED:key]\nCookie: [REDACTED:key]\nHost: x"),
        ("VAULT_TOKEN=hvs.CAESIJ12ab password=Hunter2.secret api_key=abc.def12345", "VAULT_TOKEN=[REDACTED:key] password=[REDACTED:key] api_key=[REDACTED:key]"),
        ('{"password": "abc"}', '{"password": "[REDACTED:key]"}'),
        ("josé.müller@exämple.de", "[REDACTED:email]"),
        ("USER=ada HOSTNAME=vega /srv/ada/x", "USER=[REDACTED:user] HOSTNAME=[REDACTED:host] /srv/[REDACTED:user]/x"),
        ('{"refresh_token": "rt_opaque_value"}', '{"refresh_token": "[REDACTED:key]"}'),
        ("line\nada.l+x@mail.example.org, hi", "line\n[REDACTED:email], hi"),
        ("/home/ada/src and /srv/ada/x; ada wrote it", "[REDACTED:home]/src and /srv/[REDACTED:user]/x; ada wrote it"),
        ("/Users/ada/p is -Users-ada-p", "[REDACTED:home]/p is -Users-[REDACTED:user]-p"),
        ("C:\\Users\\tom\\notes", "[REDACTED:home]\\notes"),
        ("C:\\Users\\Tom Lee\\a D:\\Tom Lee\\b", "[REDACTED:home]\\a D:\\[REDACTED:user]\\b"),
        ("cd /root is the root cause", "cd [REDACTED:home] is the root cause"),
        ('{"hostname":"vega"} me@vega:~ vega', '{"hostname":"[REDACTED:host]"} me@[REDACTED:host]:~ vega'),
        ('{"device_id":"0123456789abcdef"} 0123456789abcdef', '{"device_id":"[REDACTED:id]"} [REDACTED:id]'),
        ("/home/bob/app postgres://bob:hunter22@db/app", "[REDACTED:home]/app postgres://[REDACTED:user]:[REDACTED:key]@db/app"),
        ("?dir=%2Fhome%2Fada%2Fp&to=ada%40corp.example&account_id=a1", "?dir=[REDACTED:home]%2Fp&to=[REDACTED:email]&account_id=[REDACTED:id]"),
        ("x-session-affinity: ses_d528dc590ffe0I4T2PPkaJDIWA\n/ses_d528dc590ffe0I4T2PPkaJDIWA", "x-session-affinity: [REDACTED:id]\n/[REDACTED:id]"),
        ('{"account_id":998877,"user":"u-1"}', '{"account_id":"[REDACTED:id]","user":"[REDACTED:id]"}'),
        ("origin git@example.org:acme/x.git", "origin [REDACTED:git-remote]"),
        ("origin\thttps://example.org/acme/x (fetch)", "origin\t[REDACTED:git-remote] (fetch)"),
    ],
)  # fmt: skip
def test_the_default_rules_remove(text, left):
    assert after_redaction(text) == left


def test_hashes_ids_and_ordinary_words_are_not_secrets():
    text = f"{'ab12' * 16} task-management-for-large-teams max_tokens=100000000 /srv/www/home/y react@18.2.0 </root>"
    assert after_redaction(text) == text


@pytest.mark.parametrize(
    "code",
    [
        "token=response.json2() api_key = os.environ['KEY'] pad_token=tokenizer_v2.eos_token",
        "password: SecretStr\ntoken = next_token\nif token == expected2: pass",
        '{"eos_token": "<|endoftext|>"} secret = "${FROM_VAULT}"',
        "./icon@2x.png getty@tty1.service /scim/v2/Users/search GET /home/feed src/feed/a.ts",
        "Enter the password:",
    ],
)
def test_code_that_only_mentions_a_secret_is_left(code):
    assert after_redaction(code) == code


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        (r"pin: \S+", 'Ticket: A-1\nKeep "this".\n[REDACTED:pattern]'),
        ("Ticket: .*", '[REDACTED:pattern]\nKeep "this".\npin: 77'),
        (r"A-\S+", 'Ticket: [REDACTED:pattern]\nKeep "this".\npin: 77'),
        ('(?m)^Keep "[^"]*"', "Ticket: A-1\n[REDACTED:pattern].\npin: 77"),
    ],
)
def test_a_pattern_sees_text_as_its_reader_does_in_requests_answers_and_tool_calls(pattern, left):
    text = 'Ticket: A-1\nKeep "this".\npin: 77'
    answer = Answer(text, (ToolCall("a", json.dumps({"v": text, "w": 1}), "1"),))
    with forge.recording() as recorder:
        for stream in (False, True):
            _, chunks = render(openai_chat, Prompt("m", (), stream=stream), answer)
            forge.exchange(recorder, {"messages": [{"content": text}]}, chunks)
    litmus.redact(MADE, "copy", patterns=[pattern])
    for call in litmus.open("copy").exchanges:
        assert (call.messages[0].text, call.text) == (left, left)
        assert json.loads(call.tool_calls[0].arguments) == {"v": left, "w": 1}


def test_a_pattern_may_look_behind_at_a_name_but_not_break_json():
    with pytest.raises(litmus.Refused, match="no longer be JSON"):
        after_redaction("text", patterns=[r'"content": "\w+"'])
    Path(MADE).unlink()
    assert after_redaction("text", patterns=[r'(?<="content": ")[^"]+']) == "[REDACTED:pattern]"


def test_each_secret_and_pattern_that_was_found_nowhere_is_reported():
    after_redaction("alpha beta")
    done = litmus.redact(MADE, "other", secrets=["alpha", "Beta"], patterns=["b.t.", "g.mma"])
    assert done.unmatched == ["Beta", "g.mma"]


def test_a_secret_is_found_in_urls_and_inside_base64():
    secret = "p@ss word/with spaces"
    inside = [base64.b64encode(f"{'x' * n}{secret}!".encode()).decode() for n in range(3)]
    left = after_redaction(" ".join([quote(secret, ""), *inside]), secrets=[secret])
    assert left.count("[REDACTED:secret]") == 4


def test_a_pattern_counts_in_characters():
    assert after_redaction("é Ünit-42 é Ünit-7", patterns=[r"Ünit-\d+"]) == "é [REDACTED:pattern] é [REDACTED:pattern]"


@pytest.mark.parametrize("dialect", URLS, ids=lambda d: d.__name__.split(".")[-1])
def test_a_secret_is_found_at_every_split_in_text_and_in_parallel_tool_calls(dialect):
    # Dialects cut deltas every 24 characters, so padding moves the cut through the secret.
    with forge.recording() as recorder:
        for padding in range(25):
            text = "." * padding + CANARY
            calls = tuple(ToolCall(name, json.dumps({"v": text}), name) for name in "ab")
            _, chunks = render(dialect, Prompt("m", (), stream=True), Answer(text, calls))
            if dialect is openai_chat:  # the fragments of parallel calls may alternate
                pieces = [chunk for chunk in chunks if b'tool_calls":[' in chunk]
                half, start = len(pieces) // 2, chunks.index(pieces[0])
                chunks[start : start + len(pieces)] = [
                    c for pair in zip(pieces[:half], pieces[half:], strict=True) for c in pair
                ]
            wire = b"".join(chunks)
            forge.exchange(recorder, b"{}", [wire[at : at + 97] for at in range(0, len(wire), 97)], URLS[dialect])
    litmus.redact(MADE, "copy", secrets=[CANARY])
    for padding, call in enumerate(litmus.open("copy").exchanges):
        left = "." * padding + "[REDACTED:secret]"
        assert [call.text, *(json.loads(tool.arguments)["v"] for tool in call.tool_calls)] == [left] * 3
        assert b"Can" not in call.response_body.replace(b"Candidates", b"")


def test_a_secret_is_found_across_websocket_frames_control_messages_and_stderr_lines():
    secret = "split-between-messages"
    with forge.recording() as recorder:
        call = recorder.request("GET", URLS[openai_responses], [], b"")
        call.respond(101, [])
        call.frame("client", b"{}")
        for event in openai_responses.stream_answer(Answer("." * 15 + secret), "m"):
            call.frame("server", msgspec.json.encode(event))
        call.end()
        for piece in ("split-bet", "ween-messages"):
            recorder.control("receive", b'{"method":"delta","params":{"itemId":"1","delta":"%b"}}' % piece.encode())
            recorder.control("receive", b'{"method":"delta","params":{"itemId":"2","delta":"x"}}')
        for line in ("-----BEGIN PRIVATE" + " KEY-----", "bodyOfTheKey", "-----END PRIVATE KEY-----"):
            recorder.control("stderr", f"{line}\n".encode())
    litmus.redact(MADE, "copy", secrets=[secret])
    assert not [piece for piece in (b"split-bet", b"ween-messages", b"bodyOfTheKey") if piece in every_byte("copy")]


@given(st.text(max_size=12), st.text(max_size=12), st.integers(1, 3), st.booleans())
def test_json_stays_valid_under_every_layer_of_escapes(before, after, layers, ascii_only):
    value = f"{before} {CANARY} {after}"
    for _ in range(layers):
        value = json.dumps(value, ensure_ascii=ascii_only)
    data = value.encode()
    # A backslash in the text looks like one more layer, for which the new text's would be escaped too.
    new = "a b" if "\\" in before + after else "a\\b"
    value = apply(data, find_escaped(data, literals({CANARY.encode(): new.encode()}))).decode()
    for _ in range(layers):
        value = json.loads(value)
    assert value == f"{before} {new} {after}"


def test_a_withheld_system_prompt_is_gone_from_the_request_and_its_echo():
    prompt = 'Our "secret" sauce.\nStir well.'
    with forge.recording() as recorder:
        echo = json.dumps({"instructions": prompt, "status": "completed"}).encode()
        forge.exchange(recorder, {"instructions": prompt, "input": "hi"}, [echo], URLS[openai_responses])
    litmus.redact(MADE, "copy", withhold=["system"])
    assert [m.text for m in litmus.open("copy").exchanges[0].messages] == ["[REDACTED:withheld]", "hi"]
    assert b"sauce" not in every_byte("copy")


@pytest.mark.parametrize(
    "options", [{"secrets": ["a"]}, {"patterns": ["("]}, {"patterns": ["x*"]}, {"withhold": ["user"]}]
)
def test_an_unusable_option_is_refused_and_nothing_is_written(options):
    with pytest.raises(litmus.Refused):
        after_redaction("text", **options)
    assert not Path("copy").exists()


def tool_piece(index, text):
    return {"index": index, "function": {"arguments": text}}


@pytest.mark.parametrize(
    "events",
    [
        [{"choices": [{"delta": {"content": t}, "logprobs": {"content": [{"token": t, "bytes": list(t.encode())}]}}]} for t in ("hunt", "er22")],
        [{"response": text} for text in ("hunt", "er22")],
        [{"tool_calls": pieces} for pieces in ([tool_piece(0, "hunt")], [tool_piece(0, "er22"), tool_piece(1, "x")])],
    ],
    ids=["logprobs", "another API", "two calls in one event"],
)  # fmt: skip
def test_no_half_of_a_secret_is_left_in_other_shapes_of_stream(events):
    with forge.recording() as recorder:
        forge.exchange(recorder, b"{}", [b"data: %b\n\n" % json.dumps(e).encode() for e in events])
    litmus.redact(MADE, "copy", secrets=["hunter22"])
    body = litmus.open("copy").exchanges[0].response_body
    assert [piece for piece in (b"hunt", b"er22", b"104, 117") if piece in body] == []
    assert len([json.loads(event[6:]) for event in body.split(b"\n\n") if event]) == 2


def test_a_withheld_prompt_goes_whole_from_a_stream_although_it_opens_with_an_address():
    prompt = "ada@example.org wrote this secret sauce"
    with forge.recording() as recorder:
        forge.exchange(recorder, {"messages": [{"role": "system", "content": prompt}]}, [b""])
        for text in (prompt, " and more"):
            recorder.control("receive", json.dumps({"text": text}).encode())
    litmus.redact(MADE, "copy", withhold=["system"])
    assert b"sauce" not in every_byte("copy")


def test_a_system_prompt_is_withheld_from_other_endpoints_too():
    with forge.recording() as recorder:
        request = {"system": "secret sauce", "messages": []}
        forge.exchange(recorder, request, [b"{}"], f"{URLS[anthropic]}/count_tokens")
    litmus.redact(MADE, "copy", withhold=["system"])
    assert b"sauce" not in every_byte("copy")
