"""Each kind goes alone, under its own placeholder. `benchmarks/secrets` has the many variants."""

import json
import random
from contextlib import suppress

import httpx
import pytest

import litmus
from litmus_format.notes import Setup
from support import every_byte, forge

MADE = "made.cassette.jsonl"
RANDOM = "q8Zr2LmX0vTb7KdW4nYs-Hc5Je9UgA1oPf6RiM3xBtE"


def redacted(*texts):
    with forge.recording() as recorder:
        forge.exchange(recorder, {"messages": [{"role": "user", "content": text} for text in texts]}, [b""])
    done = litmus.redact(MADE, "copy")
    return done, [message.text for message in litmus.open("copy").exchanges[0].messages]


@pytest.mark.parametrize(
    ("form", "value", "kind"),
    [
        ("await page.fill('#password', '{}');", "ottercobalt", "key"),
        ("jdbc:oracle:thin:scott/{}@//ora1:1521/XE", "Ember7301walnut", "key"),
        ("Open https://app.example.org/reset/{} today.", RANDOM, "key"),
        ("https://cdn.example.org/a.pdf?expires=17&s={}&page=2", RANDOM, "key"),
        ("数据库密码是{}，别外传", "ottercobalt", "key"),  # noqa: RUF001
        ("Ich habe das Passwort auf {} geändert.", "otter_cobalt41", "key"),
        ("Ana: what's the vpn password?\nBen: it's {}", "ottercobalt", "key"),
        ("The passphrase is {}.", "otter cobalt maple ember", "key"),
        ("Your verification code is {}.", "482913", "key"),
        ("INSERT INTO users (id, password) VALUES (1, '{}');", "Otter41cobalt", "key"),
        ("charge {} today", "4111 1111 1111 1111", "card"),
        ('{{"cardNumber": "{}"}}', "4111111111111112", "card"),
        ("to {} by Friday", "DE89 3704 0044 0532 0130 00", "bank"),
        ("my passport number is {}, I think", "C01X00T47", "identity"),
        ("applicant {} was approved", "912-34-5678", "identity"),
        ("Dana is on {} until five", "+44 20 7946 0958", "phone"),
        ("id,phone\n1,{}\n", "2025550143", "phone"),
        ("DOB: {}", "12 March 1985", "birth"),
        ("Send it to {} please", "221B Baker Street, London NW1 6XE", "address"),
        ("Failed password for root from {} port 22", "81.2.69.142", "ip"),
        ("peer [{}]:443", "2a03:2880:f12f:83::25de", "ip"),
        ("Author: {}\nDate:   Mon", "José van der Berg", "name"),
        ("a1b2c3d4 ({} 2024-01-02 10:00:00 +0100 12) x = 1", "Ada Exampleton", "name"),
        ('{{"name": "{}", "age": 36}}', "Ada Exampleton", "name"),
    ],
)
def test_only_the_value_goes(form, value, kind):
    assert redacted(form.format(value))[1] == [form.format(f"[REDACTED:{kind}]")]


@pytest.mark.parametrize(
    "text",
    [
        "listening on 127.0.0.1:8080, 10.4.0.17, 192.168.1.20 and fe80::1; nameserver 8.8.8.8",
        "Newtonsoft.Json 13.0.1.25, Chrome/120.0.0.0, version 41.2.3.4, kernel 5.15.90.1-microsoft",
        '{"created": 1700000000123, "order_id": 4111111111111111, "score": 0.4111111111111111}',
        "Date: Tue Jan 2 10:00:00 2024 +0100, at 2024-01-15 10:30:45",
        "Pass paths as arguments. The password is incorrect. Das Passwort ist abgelaufen.",
        "def connect(host, password, readermode):\n    key0 = 305419896",
        "I rotated the key in commit 22218ad4cb033db132a6fd4486c3d96f22218ad4",
        "https://github.com/acme/login/commit/22218ad4cb033db132a6fd4486c3d96f22218ad4",
        "x-api-key-hint: set\nx-prompt-id: 16ca9906-31db-4e39-ab17-49e3088df7a1",
        "[User]: For Postgres, keep the old schema.",
        "- name: Upload Coverage\nfirst_name = models.CharField(max_length=30)",
        '{"role": "user", "name": "Read File", "phone": null, "created": 2025550143}',
    ],
)
def test_a_coding_agents_ordinary_text_is_left(text):
    assert redacted(text)[1] == [text]


def test_a_name_or_a_number_that_was_found_once_goes_from_prose_too():
    _, left = redacted('{"full_name": "Ada Exampleton", "ssn": "912345678"}', "So Ada Exampleton has 912345678.")
    assert left[1] == "So [REDACTED:name] has [REDACTED:identity]."


def test_no_number_beside_a_label_breaks_json():
    numbers = [2025550143, -2025550143, 202555.0143, 2.025550143e30, 4111111111111111, 19850312, 482913, 737]
    labels = ["phone", "card", "cvv", "ssn", "dob", "pin", "iban", "zip_code", "number", "passport", "code is"]
    with forge.recording() as recorder:
        for number in numbers:
            members = [{label: value} for label in labels for value in (number, [number, number], {"value": number})]
            forge.exchange(recorder, {"all": members, "inner": json.dumps(members, indent=1)}, [b""])
    assert litmus.redact(MADE, "copy").replaced["phone"]
    for call in litmus.open("copy").exchanges:
        assert json.loads(json.loads(call.request_body)["inner"])


def test_a_recording_of_a_model_at_a_public_address_still_replays():
    base, request = "http://81.2.69.142:8000/v1", {"messages": [{"role": "user", "content": "ping 81.2.69.9"}]}
    with forge.recording() as recorder:
        recorder.note("setup", Setup(base_url=base, endpoints={"OPENAI_BASE_URL": base}))
        forge.exchange(recorder, request, [b"pong"], f"{base}/chat/completions")
    litmus.redact(MADE, "copy")
    assert b"81.2.69" not in every_byte("copy")
    with litmus.replay("copy") as replay:
        assert httpx.post(f"{replay.base_url}/chat/completions", json=request, trust_env=False).text == "pong"


@pytest.mark.parametrize(("said", "status"), [("Ada Exampleton", 200), ("Ada Exampleton never", 400), ("", 400)])
def test_a_name_whose_label_was_in_another_request_still_replays(said, status):
    def request(text):
        return {"messages": [{"role": "user", "content": text}]}

    with forge.recording() as recorder:
        forge.exchange(recorder, request("Thank Ada Exampleton."), [b"done"])
        forge.exchange(recorder, request("Author: Ada Exampleton"), [b"done"])
    litmus.redact(MADE, "copy")
    with suppress(litmus.Diverged), litmus.replay("copy") as replay:
        answer = httpx.post(f"{replay.base_url}/chat/completions", json=request(f"Thank {said}."), trust_env=False)
    assert answer.status_code == status


def test_hundreds_of_suspects_are_a_few_groups_with_the_odd_one_first():
    draw = random.Random(1)
    letters = "abcdefghjkmnpqrstuvwxyzABCDEFGHJKMNPQRSTUVWXYZ23456789"
    rows = [f"{label} {''.join(draw.choices(letters, k=40))}" for label in ("cursor", "blob") for _ in range(200)]
    done, _ = redacted("\n".join(rows), f"then paste {RANDOM[:24]} there")
    assert len(done.suspects) > 350
    assert (done.suspects[0].after, done.suspects[0].group, done.suspects[-1].group) == ("paste", 1, 3)
