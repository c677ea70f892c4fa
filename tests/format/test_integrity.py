import io
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from litmus_format.errors import BadEvidence, Incomplete, Tampered, Unreadable
from litmus_format.keys import SigningKey
from litmus_format.reader import read_cassette
from support import EXAMPLES, OLD_EXAMPLES, forge, independent_checker


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("integrity") / "a.cassette.jsonl"
    with forge.recording(path) as recorder:
        recorder.control("receive", b'{"said":"caf\xc3\xa9"}')
        forge.exchange(recorder, {"messages": ["one", "two"]}, [b"data: a secret\n\n", b"data: b\n\n"])
        forge.exchange(recorder, b"\xff\x00binary", [b"\x89PNG"])
    return path


@pytest.fixture(scope="module")
def redacted(original):
    path = original.with_name("b.cassette.jsonl")
    path.write_bytes(original.read_bytes())
    forge.redact_freely(path, SigningKey(), {"secret": "[REDACTED:secret]"})
    forge.redact_freely(path, SigningKey(), {"data: a": "data: z", "two": "2"})
    return path


def read(data):
    cassette = read_cassette(io.BytesIO(data), "a")
    if cassette.unfinished:
        raise Incomplete(cassette.unfinished)
    return cassette


def edited(path, change):
    rows = path.read_bytes().splitlines(keepends=True)
    change(rows)
    return b"".join(rows)


def renumbered(rows):
    for n, row in enumerate(rows, start=1):
        rows[n - 1] = b'{"n":%d,%b' % (n, row.partition(b",")[2])


DAMAGE = {
    "changed part": (lambda r: r.__setitem__(1, r[1].replace(b"caf", b"cab")), Tampered, "line 2: part 2 does not match"),
    "changed event": (lambda r: r.__setitem__(2, r[2].replace(b"receive", b"send")), Tampered, "line 3: the event does not match"),
    "member given twice": (lambda r: r.__setitem__(1, r[1].replace(b'"salt"', b'"text":"forged","salt"')), Tampered, "line 2: the line is not spelled"),
    "removed": (lambda r: r.pop(4), Tampered, "line 5: a line was removed"),
    "inserted": (lambda r: r.insert(4, r[1]), Tampered, "line 5: a line was inserted"),
    "inserted from below": (lambda r: r.insert(4, r[8]), Tampered, "line 5: a line was inserted"),
    "reordered": (lambda r: r.insert(4, r.pop(5)), Tampered, "line 5: lines were reordered"),
    "reordered and renumbered": (lambda r: (r.insert(3, r.pop(4)), renumbered(r)), Tampered, "seal is for other content"),
    "appended": (lambda r: (r.append(r[1]), renumbered(r)), Tampered, "added after the seal"),
    "cut": (lambda r: r.__setitem__(slice(6, None), [r[6][:40]]), Incomplete, "middle of line 7"),
    "unsealed": (lambda r: r.pop(), Incomplete, "has no seal"),
    "not JSON": (lambda r: r.insert(3, b"<<<<<<< HEAD\n"), Tampered, "line 4: this is not a cassette line"),
    "emptied": (lambda r: r.clear(), Unreadable, "is empty"),
    "newer": (lambda r: r.__setitem__(0, r[0].replace(b'"format":2', b'"format":3')), Unreadable, "format 3.*Upgrade"),
}  # fmt: skip


@pytest.mark.parametrize("name", DAMAGE)
def test_each_kind_of_damage_has_its_own_message_and_both_checkers_reject_it(original, name):
    change, error, message = DAMAGE[name]
    data = edited(original, change)
    with pytest.raises(error, match=message):
        read(data)
    with pytest.raises((AssertionError, ValueError)):
        independent_checker.check(data)


@pytest.mark.parametrize(
    "saved",
    [bytes, lambda d: d.replace(b"\n", b"\r\n"), lambda d: b"\xef\xbb\xbf" + d, bytes.strip, lambda d: d + b"\n"],
)
def test_a_checkout_may_change_line_ends_or_add_a_bom(original, redacted, saved):
    digest = read(original.read_bytes()).digest
    for path in (original, redacted):
        data = saved(path.read_bytes())
        assert read(data).digest == independent_checker.check(data) == digest


def test_utf16_is_named_as_the_cause(original):
    with pytest.raises(Unreadable, match="UTF-16"):
        read(original.read_text().encode("utf-16"))


def test_a_salt_cannot_borrow_bytes_from_its_content(original):
    def shift(rows):
        line = json.loads(rows[1])
        line["salt"], line["text"] = line["salt"] + b"{".hex(), line["text"][1:]
        rows[1] = json.dumps(line, separators=(",", ":")).encode() + b"\n"

    with pytest.raises(Tampered, match="malformed salt"):
        read(edited(original, shift))


def test_redactors_may_follow_one_another(redacted):
    cassette = read(redacted.read_bytes())
    assert len(cassette.redactors) == 2
    assert cassette.exchanges[0].response_body.startswith(b"data: z [REDACTED:secret]")


@pytest.mark.parametrize(
    "change",
    [lambda rows: rows.pop(), lambda rows: rows.__setitem__(slice(None), [r.replace(b"data: z", b"data: y") for r in rows])],
)  # fmt: skip
def test_a_replacement_counts_only_under_its_redactors_seal(redacted, change):
    data = edited(redacted, change)
    with pytest.raises(Tampered, match="not the replacement that a redactor sealed"):
        read(data)
    with pytest.raises(AssertionError):
        independent_checker.check(data)


@settings(max_examples=1500)
@given(st.data())
@pytest.mark.slow
def test_no_changed_byte_is_accepted_with_other_content(original, redacted, data):
    before = data.draw(st.sampled_from([original, redacted])).read_bytes()
    at = data.draw(st.randoms(use_true_random=True)).randrange(len(before))
    after = before[:at] + data.draw(st.binary(max_size=2)) + before[at + 1 :]
    try:
        cassette = read(after)
    except BadEvidence:
        return
    same = read(before)
    assert (cassette.parts, cassette.events, cassette.seal) == (same.parts, same.events, same.seal)
    assert (cassette.redactors, cassette.replaced) == (same.redactors, same.replaced)


@pytest.mark.parametrize(
    "run",
    sorted([*EXAMPLES.glob("*/manifest.json"), *OLD_EXAMPLES.glob("*/manifest.json")]),
    ids=lambda manifest: "/".join(manifest.parts[-4:-1]),
)
def test_the_independent_checker_agrees_on_the_examples(run):
    files = [path.read_bytes() for path in sorted(Path(run).parent.glob("*.jsonl"))]
    digests = [read(data).digest for data in files]
    assert list(map(independent_checker.check, files)) == digests
    assert independent_checker.listed(run.read_bytes()) == digests
