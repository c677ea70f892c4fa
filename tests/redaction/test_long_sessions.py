"""Redaction of what real coding sessions hold. Every secret is drawn from a seed."""

import base64
import json
import random
import string
import zlib
from pathlib import Path
from types import SimpleNamespace

import pytest

import litmus
from benchmarks import long_session
from benchmarks.secrets import fresh, measure, own
from litmus_conversation.dialects import anthropic, openai_chat, render
from litmus_conversation.dialects.neutral import Answer, Prompt
from litmus_format import progress
from litmus_format.bundles import open_cassette
from litmus_format.events import File
from litmus_redaction import matching, rules
from litmus_redaction.rules import tables
from support import every_byte, forge, session_files
from support import litmus as command
from support.wire import aws_frame

MADE = "made.cassette.jsonl"
BEDROCK = "https://bedrock.test/model/anthropic.claude/invoke-with-response-stream"


def drawn(length, seed=0, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def redacted(*texts, answer="", **options):
    with forge.recording() as recorder:
        _, chunks = render(openai_chat, Prompt("m", (), stream=True), Answer(answer))
        forge.exchange(recorder, {"messages": [{"role": "user", "content": text} for text in texts]}, chunks)
    done = litmus.redact(MADE, "copy", **options)
    (call,) = litmus.open("copy").exchanges
    return done, [*(message.text for message in call.messages), call.text]


@pytest.mark.slow
@pytest.mark.parametrize("corpus", [own, fresh])
def test_nearly_all_secrets_go_and_nearly_all_look_alikes_stay(corpus, tmp_path):
    cases = corpus.cases(7)
    hits = measure.by_litmus(cases, tmp_path)
    removed, secrets = measure.shares(cases, hits, of_secrets=True)
    touched, harmless = measure.shares(cases, hits, of_secrets=False)
    assert min(secrets, harmless) >= 300
    assert removed / secrets >= 0.98
    assert touched / harmless <= 0.04


@pytest.mark.parametrize(
    "form",
    [
        'PASSWORD = """{}"""',
        'val apiKey: String? = "{}"',
        'let key: [u8; 32] = *b"{}";',
        "<password><![CDATA[{}]]></password>",
        "password:\n  {}\nport: 1",
        'API_KEYS=["short", "{}"]',
        "tokens:\n  - short\n  - {}",
        "amqp://app:{}@db/x",
        "WEBHOOK_URL=https://chat.test/hook/{}",
    ],
)
def test_only_the_value_goes(form):
    _, left = redacted(form.format(drawn(32)))
    assert left[0] == form.format("[REDACTED:key]")


def test_a_value_found_once_goes_from_prose_a_stream_a_url_and_base64():
    password = "Amber&falcon7-Copper"
    encoded = base64.b64encode(f"app:{password}".encode()).decode()
    earlier = f"Try {password}, or Amber%26falcon7-Copper, or {encoded}"
    _, left = redacted(earlier, f"DB_PASS={password}\nDB_PORT=5432", answer=f"I connected with {password} just now.")
    assert left[0].startswith("Try [REDACTED:key], or [REDACTED:key], or YXBw")
    assert left[0].count("[REDACTED:key]") == 3
    assert left[1:] == ["DB_PASS=[REDACTED:key]\nDB_PORT=5432", "I connected with [REDACTED:key] just now."]


def test_a_short_value_goes_only_as_a_whole_word_and_a_default_password_only_where_it_is_one():
    _, left = redacted("A_PASS=otter7 B_PASS=postgres", "otter7 otter77 postgres")
    assert left[:2] == ["A_PASS=[REDACTED:key] B_PASS=[REDACTED:key]", "[REDACTED:key] otter77 postgres"]


def test_a_number_that_goes_leaves_json_at_every_depth():
    request = {
        "user_id": 123456789012345,
        "ids": [123456789012345, 1],
        "inner": json.dumps({"password": 4711, "a": "\n"}),
    }
    with forge.recording() as recorder:
        forge.exchange(recorder, {"all": request}, [b""])
    litmus.redact(MADE, "copy")
    left = json.loads(litmus.open("copy").exchanges[0].request_body)["all"]
    assert (left["user_id"], left["ids"]) == ("[REDACTED:id]", [0, 1])
    assert json.loads(left["inner"]) == {"password": "[REDACTED:key]", "a": "\n"}


def test_a_password_with_a_backslash_or_a_quote_goes_whole():
    _, left = redacted(r"password = 'ab\ncd9xy'", json.dumps({"password": 'ab"cd9xy', "next": 1}))
    assert left[:2] == ["password = '[REDACTED:key]'", '{"password": "[REDACTED:key]", "next": 1}']


@pytest.mark.slow
def test_no_mixture_of_cues_and_punctuation_breaks_json_or_is_refused():
    pieces = ["password", "token", "api_key", "user_id", "user", "login", "--secret", "value", "://"]
    pieces += ["a@b.cd", "/home/ada", "Hunter22", "77777777"]
    pieces += [*"\"'`\\\n:=,{}[]|() ", ": ", '": "', drawn(24), "-----BEGIN PRIVATE" + " KEY-----", "curl -u a:"]
    draw = random.Random(1)

    def text():
        return "".join(draw.choices(pieces, k=draw.randrange(1, 7)))

    with forge.recording() as recorder:
        for _ in range(600):
            member = {text(): text(), draw.choice(pieces): draw.choice([text(), 77777777, [text(), text()]])}
            forge.exchange(recorder, {"all": member, "inner": json.dumps(member)}, [b""])
    assert litmus.redact(MADE, "copy").parts > 100
    for call in litmus.open("copy").exchanges:
        assert json.loads(call.request_body).keys() == {"all", "inner"}


def test_an_image_that_spells_a_prefix_by_chance_is_left_whole():
    blob = f"{drawn(300)}-sk-{drawn(300, 1)}/AKIA{drawn(16, 2, string.ascii_uppercase)}+{drawn(300, 3)}"
    done, left = redacted(blob)
    assert (left[0], done.suspects) == (blob, [])


def test_a_cue_is_found_across_the_slices_of_a_long_text():
    for offset in range(-12, 2):
        text = b" " * (matching._SLICE + offset) + b"DB_PASSWORD=otter7"
        assert {text[found.start : found.end] for found in rules.default_rules((), ()).find(text)} == {b"otter7"}


@pytest.mark.slow
def test_every_one_of_many_ids_goes_from_the_table_and_from_prose():
    rows = [{"user_id": drawn(20, n), "username": f"name{n}x"} for n in range(2000)]
    done, left = redacted(json.dumps(rows), f"{rows[1500]['user_id']} owns /srv/name1999x/")
    assert done.replaced == {"id": 2001, "user": 2001}
    assert left[1] == "[REDACTED:id] owns /srv/[REDACTED:user]/"


@pytest.mark.parametrize("cell", ["row{}_name", "token_{}"])
def test_a_table_whose_cells_look_like_headers_is_not_read_again_for_each(cell, monkeypatch):
    rows, pattern = [], tables._ROW
    monkeypatch.setattr(tables, "_ROW", SimpleNamespace(match=lambda *at: rows.append(at[1]) or pattern.match(*at)))
    text = "".join(f"{number},{cell.format(number)},x\n" for number in range(300))
    list(rules.default_rules((), ()).find(text.encode()))
    assert 0 < len(rows) < 1000


@pytest.mark.slow
def test_a_long_session_is_searched_once_for_each_stored_text_and_not_for_each_request(monkeypatch):
    long_session.write(Path(MADE), turns=25)
    searched, find = [], matching.RuleSet.find
    monkeypatch.setattr(matching.RuleSet, "find", lambda rules, text: searched.append(text) or find(rules, text))
    litmus.redact(MADE, "copy", withhold=["system"])
    assert len(searched) == len(set(searched))
    assert sum(map(len, searched)) < 2 * Path(MADE).stat().st_size


def test_each_pass_of_a_long_redaction_shows_how_far_it_has_come(monkeypatch):
    shown = []
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    with progress.listening(lambda *line: shown.append(line)):
        redacted("one", "two")
    for doing in ("Searching", "Redacting", "Searching the copy of"):
        assert (f"{doing} {MADE}", 0.5) in shown


def test_what_still_looks_like_a_secret_is_listed_by_place_and_never_shown():
    value = drawn(40)
    harmless = f"commit {drawn(40, 1, 'abcdef0123456789')} toolu_{drawn(24, 2)} a_very_long_identifier_name"
    done, _ = redacted(harmless, f"then paste {value} there")
    (suspect,) = done.suspects
    assert (suspect.after, suspect.masked, suspect.length, suspect.shape) == (
        "paste",
        f"{value[:3]}…",
        40,
        "letters and digits",
    )
    assert value.encode() in Path("copy", MADE).read_bytes().splitlines()[suspect.line - 1]


@pytest.mark.slow
def test_the_command_lists_suspects_and_binary_bodies_and_prints_no_secret():
    value = drawn(40)
    with forge.recording() as recorder:
        forge.exchange(recorder, {"text": f"paste {value}"}, [zlib.compress(b"text") + b"\0"])
    said = command(f"redact {MADE} --output copy").said
    assert "1 value that may be secret" in said
    assert "binary content, which may hide anything, in 1 place" in said
    printed = command(f"redact {MADE} --output other --json --secret nowhere").stdout
    assert json.loads(printed)["unmatched"] == ["--secret number 1"]
    assert json.loads(printed)["suspects"][0]["length"] == 40
    assert value[:4] not in said + printed


def checked(data):
    return data + zlib.crc32(data).to_bytes(4)


def frame(event):
    return aws_frame("chunk", {"bytes": base64.b64encode(json.dumps(event).encode()).decode(), "p": "abc"})


@pytest.mark.parametrize("cut", [0, 30])
def test_bedrocks_frames_lose_a_split_secret_and_keep_their_checksums(cut):
    answer = Answer(f"{'.' * 20}hunter2x and DB_PASS=otter7falcon9 it is")
    wire = b"".join(map(frame, anthropic.stream_answer(answer, "m")))
    wire = wire[: len(wire) - cut]
    with forge.recording() as recorder:
        forge.exchange(recorder, {"messages": []}, [wire[at : at + 97] for at in range(0, len(wire), 97)], BEDROCK)
    done = litmus.redact(MADE, "copy", secrets=["hunter2x"])
    (call,) = litmus.open("copy").exchanges
    assert call.text == f"{'.' * 20}[REDACTED:secret] and DB_PASS=[REDACTED:key] it is"
    assert (done.unmatched, done.unsearched) == ([], [])
    body = call.response_body
    while body:
        own_frame, body = body[: int.from_bytes(body[:4])], body[int.from_bytes(body[:4]) :]
        assert (checked(own_frame[:8]), checked(own_frame[:-4])) == (own_frame[:12], own_frame)


def test_a_stored_session_file_is_redacted_and_stays_json_lines():
    lines = [
        {"cwd": "/home/ada/shop", "text": 'apiKey := "otter7falcon9"\n'},
        {"text": "ada@example.org has otter7falcon9"},
    ]
    with forge.recording() as recorder:
        recorder.file("session file 1", b"".join(json.dumps(line).encode() + b"\n" for line in lines))
    litmus.redact(MADE, "copy")
    copy = open_cassette(Path("copy"))
    assert [json.loads(line) for line in copy.parts[copy.find(File)[0][1].body].splitlines()] == [
        {"cwd": "[REDACTED:home]/shop", "text": 'apiKey := "[REDACTED:key]"\n'},
        {"text": "[REDACTED:email] has [REDACTED:key]"},
    ]
    assert b"otter7" not in every_byte("copy")
    with pytest.raises(litmus.Refused, match="no longer be JSON"):
        litmus.redact(MADE, "other", patterns=[r'"cwd": '])


PROMPT = 'Our "secret" sauce.\nStir well.'
RECORDS_WITH_A_PROMPT = {
    "claude-code": [
        {"type": "attachment", "attachment": {"type": "prompt_snapshot", "systemPrompt": [PROMPT]}},
        {"type": "api-request-shape", "shape": {"system": [{"text": f"{PROMPT} More sauce."}]}},
    ],
    "codex-cli": [
        {"type": "session_meta", "payload": {"base_instructions": {"text": PROMPT}}},
        {"type": "response_item", "payload": session_files.codex_message("developer", "More sauce.")},
    ],
}


@pytest.mark.parametrize("client", RECORDS_WITH_A_PROMPT)
def test_the_system_prompt_that_a_session_file_holds_is_withheld(client):
    records = session_files.WRITERS[client]([("user", "Use port 6543."), ("compact", "Nothing so far.")])
    command("import", session_files.save(records + RECORDS_WITH_A_PROMPT[client]))
    assert litmus.redact("cassettes", "copy", withhold=["system"]).replaced == {"withheld": 2}
    assert b"sauce" not in every_byte("copy")
    assert session_files.outcomes(litmus.explain("copy", ["6543"]).sessions[0]) == [("not-found", "unknown")]
