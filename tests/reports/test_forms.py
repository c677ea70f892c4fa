import json
import os
import pty
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from litmus_conversation.dialects.neutral import Answer, ToolCall
from litmus_suites.sentences.continuity import QUESTION
from support import EXAMPLES, LITMUS, OLD_EXAMPLES, TOY_ENVIRONMENT, Word, litmus, need, only_run
from support.upstream import Upstream, faithful, speaking

HOSTILE = (
    "</pre></td><script>document.title='owned'</script><img src=x onerror=\"document.title='owned'\">"
    "]]>&amp; \x1b]0;owned\x07\x1b[2J\x9b31m\r\x00\x7f\u202e [link](https://evil.test) www.evil.test "
    "@someone | `code` **bold**\n# heading"
)
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """A client's run and a gauntlet in which the model wrote markup and escapes everywhere."""
    folder, standin = tmp_path_factory.mktemp("hostile"), faithful()

    def model(prompt):
        last = prompt.messages[-1].text
        if QUESTION in last:
            return Answer(calls=(ToolCall(HOSTILE, '{"command":"true"}', "1"),))
        if prompt.holds(QUESTION) or "Question:" in last:
            return Answer(json.dumps({"intent": HOSTILE, "answer": HOSTILE}) + HOSTILE)
        return Answer(standin(prompt).text + HOSTILE) if "Summarise" in last else standin(prompt)

    env = TOY_ENVIRONMENT | {"TOY_KEY": "key"}
    with Upstream(speaking(model)) as upstream:
        live = [f"--allow-live --base-url {upstream.url}/v1 --model", Word(HOSTILE.replace("\0", "")), "--output"]
        litmus("record --adapter toy --profile opaque-task-contract --repetitions 1", *live, folder / "a", env=env)
        litmus("gauntlet run --arms tail --filler-per-gap 1", *live, folder / "b")
    return folder


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def test_recorded_text_cannot_drive_the_terminal(hostile):
    cassette = only_run(hostile / "a") / "02.cassette.jsonl"
    for words in (
        ["verify", hostile],
        ["verify --verbose", hostile],
        ["verify --json", hostile],
        ["show --full", cassette],
        ["show --json", cassette],
        ["diff", cassette, hostile / "b"],
    ):
        command = [w for word in words for w in (word.split() if isinstance(word, str) else [word])]
        printed = subprocess.run([*LITMUS, *command], capture_output=True, check=True).stdout.decode()
        assert "script" in printed or words[0] == "diff"
        assert not CONTROLS.search(printed)


def test_in_chromium_the_page_shows_hostile_text_as_text(hostile, tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    need(browser, "Chromium is not installed")
    litmus("report --output report.html", hostile)
    # Without its policy, so that the escaping is tested by itself.
    Path("bare.html").write_text(re.sub("<meta http-equiv.*", "", Path("report.html").read_text()))
    flags = (
        "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update --no-pings"
    )
    flags += " --no-sandbox" * (os.geteuid() == 0)
    command = [
        browser,
        *flags.split(),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path}/profile",
        "--dump-dom",
        (tmp_path / "bare.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    page = Page(dom)
    assert re.search("<title>litmus: With toy .* 2 FAIL", dom)
    assert not page.tags & {"script", "img", "link", "iframe"}
    assert not page.attributes & {"src", "onerror"}
    assert all(target.startswith("#") for target in re.findall('<a [^>]*href="(.*?)"', dom))
    assert page.text.count("<script>document.title='owned'</script>") >= 10
    assert dom.count("<mark>") >= 6


def test_markdown_shows_hostile_text_as_text(hostile):
    text = litmus("report --format md", hostile).stdout
    page = Page(MarkdownIt("commonmark").enable("table").render(text))
    assert not page.tags & {"script", "img", "a", "h1", "em"}
    assert "<script>document.title='owned'</script>" in page.text
    assert not re.search(r"@\w|https://|www\.", re.sub("(?m)^    .*", "", text))  # code blocks are inert
    assert not CONTROLS.search(text)
    assert text.endswith(f"    litmus verify {hostile}\n")


def test_junit_is_well_formed_and_counts_what_failed(hostile):
    litmus("report --format junit --output report.xml", hostile)
    root = ElementTree.parse("report.xml").getroot()
    assert (root.get("tests"), root.get("failures"), root.get("errors")) == ("11", "10", "0")
    assert "<script>" in root.find(".//failure").get("message")


@pytest.mark.parametrize("kind", ["html", "md", "junit", "json"])
def test_a_report_of_bad_evidence_says_so_and_exits_3(kind):
    Path("x.cassette.jsonl").touch()
    assert "x.cassette.jsonl is empty" in litmus(f"report . --format {kind}", code=3).stdout


def test_markdown_fits_a_github_issue():
    for number in range(90):
        shutil.copytree(OLD_EXAMPLES / "smollm2-gauntlet", f"many/{number}", copy_function=os.symlink)
    text = litmus("report many").stdout
    assert 50_000 < len(text) < 65_536
    assert "The rest is left out" in text


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_is_only_for_a_terminal_that_wants_it(env, coloured):
    ours, theirs = pty.openpty()
    subprocess.run([*LITMUS, "verify", EXAMPLES / "codex-pass"], stdout=theirs, env=os.environ | env, check=True)
    assert (b"\x1b[" in os.read(ours, 4096)) == coloured
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    ("run", "unused"),
    [("codex-pass", {"gauntlet", "html", "sessions"}), ("smollm2-gauntlet", {"continuity", "html", "sessions"})],
)
def test_verify_loads_only_the_parts_of_the_report_that_it_prints(run, unused):
    command = [sys.executable, "-X", "importtime", "-m", "litmus", "verify", OLD_EXAMPLES / run]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = set(re.findall(r"litmus_reports\.(?:forms\.)?(\w+)", imports))
    assert "terminal" in loaded
    assert not loaded & unused
