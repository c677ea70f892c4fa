import json
import resource
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from litmus_format import events
from litmus_format.bundles import open_cassette
from litmus_format.errors import LimitExceeded, Unreadable
from litmus_format.limits import Limits
from litmus_format.recorder import Recorder
from support import forge, litmus, verified

MADE = Path("made.cassette.jsonl")


def refused(path, *more):
    """What `verify` says within 512 MB of address space."""

    def confine():
        resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))

    return litmus("verify", Path(path), *more, code=3, preexec_fn=confine).said


@pytest.fixture
def opening():
    with forge.recording() as recorder:
        forge.exchange(recorder, b"{}", [b"hello"])
        forge.exchange(recorder, b"{}", [b"again"])
    return MADE.read_bytes().splitlines(keepends=True)[0]


def test_a_file_past_two_gibibytes_is_refused_unread(opening):
    with MADE.open("ab") as file:
        file.truncate((2 << 30) + 1)
    assert "cassette-bytes limit" in refused(MADE)


@pytest.mark.parametrize("mebibytes", [65, 100, 600])
@pytest.mark.slow
def test_a_part_past_the_body_limit_is_refused(opening, mebibytes):
    with (
        zipfile.ZipFile("big.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle,
        bundle.open(MADE.name, "w") as file,
    ):
        file.write(opening + b'{"n":2,"hash":"00","salt":"00","text":"\xf0\x9f\x99\x82')
        for _ in range(mebibytes):
            file.write(b"a" * (1 << 20))
        file.write(b'"}\n')
    assert "body-bytes limit" in refused("big.zip")


def test_one_part_named_many_times_counts_each_time():
    with forge.recording() as recorder:
        forge.exchange(recorder, {"messages": ["x" * 100] * 500}, [b""])
    assert MADE.stat().st_size < 9_000
    assert "body-bytes limit" in refused(MADE, "--limit body-bytes=40000")


@pytest.mark.slow
def test_deep_json_is_refused_in_a_line_and_in_an_answer(opening):
    Path("deep.cassette.jsonl").write_bytes(opening + b'{"n":2,"event":' + b"[" * 200_000 + b"\n")
    assert "json-depth limit" in refused("deep.cassette.jsonl")
    with forge.recording("answer.cassette.jsonl") as recorder:
        forge.exchange(recorder, b"{}", [b'{"a":' * 201 + b"1" + b"}" * 201])
    assert "json-depth limit" in refused("answer.cassette.jsonl")
    assert verified("answer.cassette.jsonl", "--limit json-depth=300")["ok"]


def test_too_many_exchanges_are_refused(opening):
    assert "exchanges limit of 1." in refused(MADE, "--limit exchanges=1")


def test_a_bundle_that_claims_to_unpack_past_the_limit_is_refused(opening):
    with zipfile.ZipFile("bomb.zip", "w") as bundle:
        bundle.writestr(MADE.name, opening)
        bundle.filelist[0].file_size = 3 << 30
    assert "unpacked, is past the cassette-bytes limit" in refused("bomb.zip")


@pytest.mark.parametrize("name", ["../x.cassette.jsonl", "/tmp/x.txt", "a/../../x", "a\\..\\..\\x", "C:x"])
@pytest.mark.slow
def test_a_bundle_with_a_name_that_leads_out_is_refused(opening, name):
    with zipfile.ZipFile("out.zip", "w") as bundle:
        bundle.write(MADE)
        bundle.writestr(name, "x")
    assert "leads out of the bundle" in refused("out.zip")


@pytest.mark.slow
def test_what_is_not_a_bundle_or_a_cassette_is_named():
    Path("not.zip").write_text("hello")
    Path("empty.cassette.jsonl").touch()
    Path("other.cassette.jsonl").write_text(json.dumps({"log": {}}))
    assert "not a readable zip" in refused("not.zip")
    assert "empty.cassette.jsonl is empty" in refused("empty.cassette.jsonl")
    assert "litmus import" in refused("other.cassette.jsonl")
    assert "Did you mean body-bytes?" in litmus("verify . --limit body=1", code=2).said


def test_a_bundle_member_without_a_name_is_passed_over(opening):
    with zipfile.ZipFile("odd.zip", "w") as bundle:
        bundle.write(MADE)
        bundle.writestr("Q-nameless", "x")
    Path("odd.zip").write_bytes(Path("odd.zip").read_bytes().replace(b"Q-nameless", b"\0-nameless"))
    assert verified("odd.zip")["ok"]


def test_a_small_file_that_stands_for_gigabytes_is_refused():
    with forge.recording() as recorder:
        part = recorder._shared(b"x" * 300_000)
        for number in range(1, 201):
            recorder._writer.event(events.Request(0, number, "POST", part, part, (part,) * 200))
    assert MADE.stat().st_size < 450_000
    with pytest.raises(LimitExceeded, match="expansion limit of 200"):
        open_cassette(MADE)
    assert len(open_cassette(MADE, Limits(expansion=30_000)).exchanges) == 200
    with pytest.raises(LimitExceeded, match="expanded-bytes limit"):
        open_cassette(MADE, Limits(expansion=30_000, expanded_bytes=10 << 30))


def test_a_long_history_that_is_sent_again_and_again_is_within_the_limits():
    with forge.recording() as recorder:
        url, history = recorder._shared(b"/"), recorder._shared(b"x" * 1_000_000)
        for number in range(1, 1001):
            recorder._writer.event(events.Request(0, number, "POST", url, url, (history,)))
    assert len(open_cassette(MADE).exchanges) == 1000


def test_a_part_of_a_stream_has_one_use():
    with forge.recording() as recorder:
        recorder.control("receive", b"{}")
        recorder._writer.event(events.Control(0, "receive", 2))
    with pytest.raises(Unreadable, match="line 4: the event names a part that belongs to an earlier one"):
        open_cassette(MADE)


def test_a_bundle_that_unpacks_to_far_more_than_any_recording_is_refused(opening):
    with zipfile.ZipFile("bomb.zip", "w") as bundle:
        bundle.writestr(MADE.name, opening)
        bundle.filelist[0].file_size = 1 << 30
    with pytest.raises(LimitExceeded, match="unpacked, is past the expansion limit"):
        open_cassette(Path("bomb.zip"))


RESPONSE, END = events.Response(0, 1, 200, 2), events.End(0, 1, "complete")


@pytest.mark.parametrize(
    ("sequence", "cause"),
    [
        ([RESPONSE, RESPONSE], "out of turn"),
        ([RESPONSE, events.Fault(0, 1, "error")], "out of turn"),
        ([events.Segment(0, 1, 2, 3)], "out of turn"),
        ([RESPONSE, events.Frame(0, 1, "client", (2,))], "out of turn"),
        ([END, END], "exchange 1 is not open"),
        ([events.End(0, 2, "complete")], "exchange 2 is not open"),
        ([events.End(0, 0, "complete")], "exchange 0 is not open"),
        ([events.Request(0, 3, "GET", 2, 2)], "numbered from 1"),
        ([events.End(0, 1, "error", 99)], "no earlier line holds"),
    ],
)
def test_the_events_of_an_exchange_come_in_their_order(sequence, cause):
    with closing(Recorder(MADE, events.Slot(1, "command"), "live")) as recorder:
        recorder.request("GET", "/", [], b"")
        for event in sequence:
            recorder._writer.event(event)
    with pytest.raises(Unreadable, match=cause):
        open_cassette(MADE)
