"""Playing litmus cassettes through vcrpy and pytest-recording."""

from pathlib import Path

import httpx
import pytest
import vcr

import litmus
from litmus.interchange import vcr_file
from litmus.interchange.foreign import exchanges_of
from litmus_format.bundles import open_cassette
from support import forge

pytestmark = pytest.mark.slow


def test_vcrpy_plays_a_cassette_in_process_once_it_has_been_checked(tmp_path):
    with forge.recording() as recorder:
        forge.exchange(recorder, b"ask", [b"an answer"])
    player = vcr.VCR(record_mode="none")
    player.register_persister(litmus.VcrPersister())
    with player.use_cassette("made.cassette.jsonl"):
        assert httpx.post(forge.CHAT, content=b"ask").text == "an answer"
    path = tmp_path / "made.cassette.jsonl"
    path.write_text(path.read_text().replace("an answer", "a forgery"))
    with pytest.raises(litmus.BadEvidence), player.use_cassette("made.cassette.jsonl"):
        pass
    with pytest.raises(litmus.Refused, match="does not exist"), player.use_cassette("other", record_mode="once"):
        pass


def test_a_suites_own_yaml_cassettes_still_play_unless_seals_are_required(key):
    with forge.recording() as recorder:
        forge.exchange(recorder, b"ask", [b"an answer"])
    Path("old.yaml").write_text("".join(vcr_file.write(exchanges_of(open_cassette(Path("made.cassette.jsonl"))))))
    Path("keys").write_text(key.public)
    player = vcr.VCR(record_mode="none")
    player.register_persister(litmus.VcrPersister())
    with player.use_cassette("old.yaml"):
        assert httpx.post(forge.CHAT).text == "an answer"
    player.register_persister(litmus.VcrPersister(trust="keys"))
    with pytest.raises(litmus.Refused), player.use_cassette("old.yaml"):
        pass


def test_pytest_recording_plays_a_cassette(pytester):
    folder = pytester.path / "cassettes" / "test_played"
    folder.mkdir(parents=True)
    with forge.recording(folder / "test_it.cassette.jsonl") as recorder:
        forge.exchange(recorder, b"ask", [b"an answer"])
    pytester.makeconftest(
        "import litmus\ndef pytest_recording_configure(config, vcr):\n    vcr.register_persister(litmus.VcrPersister())"
    )
    pytester.makepyfile(
        test_played=f"import httpx, pytest\n@pytest.mark.vcr\ndef test_it():\n    assert httpx.post({forge.CHAT!r}).text == 'an answer'"
    )
    pytester.runpytest_subprocess("--block-network").assert_outcomes(passed=1)
