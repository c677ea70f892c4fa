"""What `--arms` can name, and the built-in arms by themselves."""

import shutil
import sys
from pathlib import Path

import pytest

from litmus_adapters.memory import specs
from litmus_adapters.memory.base import Settings
from litmus_adapters.memory.czip import Czip
from litmus_format.errors import Refused
from litmus_suites.gauntlet import exposure
from litmus_suites.gauntlet.generator import generate
from support import ROOT


@pytest.fixture(autouse=True)
def _a_users_module(monkeypatch):
    Path("my_arms.py").write_text(
        "import litmus\n"
        "class Mine(litmus.Arm):\n"
        "    depth, share, loud, embedder = 1, 0.5, False, ''\n"
        "    def recall(self, question): return ''\n"
    )
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "my_arms", raising=False)


def choose(spec):
    choice = specs.choose(spec, Settings())
    choice.kind.describe(choice.settings)
    return choice


def test_a_comma_parts_arms_but_not_options():
    assert specs.split_specs(["tail,mem0:k=5,infer=no, full", "tail"]) == ["tail", "mem0:k=5,infer=no", "full"]


def test_a_class_in_the_current_folder_takes_typed_options_without_being_changed():
    choice = choose("my_arms:Mine:loud=true,depth=3:share=1e-1,embedder=nomic:latest,tool-budget=0")
    kind = choice.kind
    assert choice.name == "my_arms:Mine"
    assert (kind.loud, kind.depth, kind.share, kind.embedder) == (True, 3, 0.1, "nomic:latest")
    assert choice.settings.tool_budget == 0
    assert choose("my_arms.py:Mine").kind.depth == 1


def test_an_arm_goes_by_its_name_unless_two_would_share_it():
    assert specs.labels([*map(choose, ["bm25:k=5", "bm25", "random:k=3"])]) == ["bm25:k=5", "bm25", "random"]
    with pytest.raises(Refused, match="given twice"):
        specs.labels([*map(choose, ["bm25:k=5,tool_budget=1", "bm25:tool_budget=1,k=5"])])


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("bm25:k=many", "k takes a whole number"),
        ("bm25:k=0", "k must be 1 or more"),
        ("bm25:kk=1", "Did you mean k?"),
        ("bm25:10", "written key=value"),
        ("bm25:k=1,k=2", "gives k twice"),
        ("tail:tail_messages=0", "must be 1 or more"),
        ("my_arms:Mine:loud=very", "true or false"),
        ("my_arms:Mine:share=nan", "takes a number"),
        ("my_arms:Mine:api_key=sk-1", "options are recorded"),
        ("my_arms:Yours", "Cannot load"),
        ("json:JSONDecoder", "not a subclass of litmus.Arm"),
    ],
)
def test_a_bad_spec_is_refused(spec, cause):
    with pytest.raises(Refused, match=cause):
        choose(spec)


def test_czip_is_driven_as_its_own_harness_drives_it():
    shutil.copy(ROOT / "tests/support/hkp.py", ".")
    Path("czip_runtime.py").write_text("")
    settings, history = Settings(czip_source=str(Path.cwd())), generate(1, 0).messages
    assert "czip_runtime.py, SHA-256 e3b0c442" in Czip.describe(settings)["engine"]
    arm = Czip(history, settings, None, Path())
    arm.prepare()
    (hit,) = arm.search("Integrity report".ljust(120) + "absent")
    assert hit.text.startswith("tool: Integrity report")
    assert arm.read(8) == exposure.envelope(history, 8) + '\n<meta>{"id": 9, "timestamp": 1780000008}</meta>'
