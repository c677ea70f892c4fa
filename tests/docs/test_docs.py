"""The manual is run: each page's blocks in order, in a folder that looks like a fresh clone."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

import litmus as api
from benchmarks import matrix
from litmus.cli import make_app
from litmus_adapters.clients.installed import load_client
from litmus_adapters.memory.base import Settings
from litmus_suites.gauntlet.generator import generate
from litmus_verifier.rules import SCORING
from support import CORPUS, EXAMPLES, ROOT, litmus, verified

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("cassettes/*/README.md")]
NEEDS_QUOTA = re.compile(r"--allow-live|litmus login")
COMMANDS = [command.name for command in make_app().registered_commands]


def blocks(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text())


def code_words(page):
    """The words that the page sets as code, outside its blocks."""
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", prose))))


def headings(page):
    return re.findall(r"(?m)^#+ (.*)", page.read_text())


def each_of(pages):
    return pytest.mark.parametrize("page", sorted(pages), ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture(autouse=True)
def _clone():
    shutil.copytree(EXAMPLES, "cassettes/examples")
    shutil.copytree(CORPUS, "cassettes/corpus")
    shutil.copytree(ROOT / "cassettes/sessions", "cassettes/sessions")


def run(lines):
    for line in lines.replace("\\\n", " ").splitlines():
        if line.startswith("make "):  # `make demo` is `litmus demo`, which has its own test
            line = f"make --dry-run --directory {shlex.quote(str(ROOT))} {line[5:]}"
        elif line.startswith("pip install"):  # .ci/check-wheel installs it
            continue
        elif NEEDS_QUOTA.search(line):  # its flags must at least exist
            line = re.sub(r" -- .*|$", " --help", line, count=1)
        done = subprocess.run(line, shell=True, capture_output=True, text=True, timeout=300)
        status = re.search(r"# exits (\d)", line)
        assert done.returncode == (int(status[1]) if status else 0), line + done.stdout + done.stderr


@each_of(page for page in PAGES if {language for language, _ in blocks(page)} - {"text", "json"})
def test_every_command_and_example_runs(page, clients):
    for language, text in blocks(page):
        if name := re.match(r"# file: (\S+)", text):
            Path(name[1]).write_text(text)
        elif language == "sh":
            run(text)
        elif language == "python":
            subprocess.run([sys.executable, "-c", text], check=True)
        elif language in ("toml", "yaml"):
            assert (tomllib.loads if language == "toml" else yaml.safe_load)(text)
        elif language == "console":
            command, *shown = text.splitlines()
            printed = litmus(command.removeprefix("$ litmus ")).stdout.splitlines()
            assert [line for line in shown if line not in [*printed, "…"]] == []


@each_of(PAGES)
def test_every_link_leads_somewhere(page):
    for target, _, anchor in re.findall(r"\]\((?!http)([^)#]*)(#([^)]*))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings(linked)]


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\(docs/([\w-]+\.md)\)", (ROOT / "README.md").read_text())
    assert set(listed) == {page.name for page in ROOT.glob("docs/*.md")}


def test_every_page_and_section_that_the_code_names_exists():
    sources = [*ROOT.glob("litmus/**/*.py"), *ROOT.glob("*/litmus_*/**/*.py"), *ROOT.glob("benchmarks/**/*.py")]
    for source in sources:
        for page, section in re.findall(r'(docs/[\w-]+\.md)(?:, "([^"]+)")?', source.read_text()):
            assert (ROOT / page).exists(), source
            assert not section or section in headings(ROOT / page), source


@pytest.mark.parametrize("command", [*COMMANDS, "gauntlet generate", "gauntlet run"])
def test_every_command_has_an_example_in_its_help(command):
    printed = litmus(command, "--help").stdout
    assert re.search(rf"Examples?:\n +litmus (record|{command})", printed)
    assert max(map(len, printed.splitlines())) <= 80


def test_the_workflows_commands_run(clients):
    shutil.copytree(EXAMPLES / "codex-pass", "recordings")
    shutil.copy(EXAMPLES / "keys.pub", "recordings")
    (workflow,) = [text for language, text in blocks(ROOT / "docs/ci.md") if language == "yaml"]
    steps = [step.get("run", "") for step in yaml.safe_load(workflow)["jobs"]["replay"]["steps"]]
    run("\n".join(f"GITHUB_STEP_SUMMARY=summary; {step}" for step in steps if step.startswith("litmus")))
    assert "All 2 tests PASS" in Path("summary").read_text()


def test_the_example_arm_recalls_the_early_fact():
    (source,) = [text for language, text in blocks(ROOT / "docs/gauntlet.md") if language == "python"]
    exec(source, names := {})
    dataset = generate(1, 2)
    arm = names["Keywords"](dataset.messages, Settings(), None, Path())
    assert dataset.probes[0].answer in arm.recall(dataset.probes[0].question)


@pytest.mark.parametrize("table", matrix.TABLES, ids=lambda table: table.name)
def test_a_table_of_clients_is_that_of_the_newest_matrix(table):
    result = matrix.read_results()[table.name]
    assert table.in_its_page.search(table.page.read_text())[0].splitlines() == result.lines
    assert result.scoring == SCORING
    assert result.versions == {name: load_client(name).validated[-1] for name in table.clients}
    assert set(result.blamed) <= {"client"}


def test_every_public_name_is_documented_and_importable():
    documented = code_words(ROOT / "docs/api.md")
    assert [name for name in api.__all__ if not (getattr(api, name) and name in documented)] == []


def test_every_member_of_verifys_json_is_documented():
    audit = verified(EXAMPLES / "opencode-loss")
    failure = audit["cassettes"][1]
    members = {*audit, *failure, *failure["fields"][0], *audit["runs"][0], *audit["rates"][0]}
    assert members - code_words(ROOT / "docs/auditing.md") == set()


def test_every_member_of_explains_json_is_documented():
    explained = json.loads(litmus("explain --json --find 6543 cassettes/sessions/forgotten-rule.json").stdout)
    (session,) = explained["sessions"]
    (compaction,) = session["compactions"]
    members = {*explained, *session, *session["traces"][0], *compaction, *compaction["findings"][0]}
    assert members - code_words(ROOT / "docs/explain.md") == set()
