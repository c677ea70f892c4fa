"""An ACP agent's TOML file, and what is said of a bad one."""

from pathlib import Path

import pytest

from litmus_adapters.clients.installed import load_adapters
from litmus_format.errors import Refused

LEAST = """name = "acme"
command = "bin/acme"
model = "acme-1"
base_url = "https://models.test/v1"
key_variable = "ACME_KEY"
arguments = ["--url={base_url}"]
"""


def load(text, encoding="utf-8"):
    Path("agents").mkdir(exist_ok=True)
    Path("agents/acme.toml").write_bytes(text.encode(encoding))
    return load_adapters(["agents/acme.toml"])


@pytest.mark.parametrize(
    ("more", "boundaries"),
    [
        ("", "none resume"),
        ('compact = "/compact"\nresume = false', "none manual repeated"),
        ("low_limit.ACME_WINDOW = 10000", "none auto resume repeated"),
    ],
)
def test_its_boundaries_follow_from_what_it_describes(more, boundaries):
    assert " ".join(load(LEAST + more)["acme"].boundaries) == boundaries


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_command_is_found_from_the_file_however_that_was_saved(encoding):
    driver = load(LEAST.replace("\n", "\r\n"), encoding)["acme"]
    assert Path(driver.command) == Path("agents/bin/acme").absolute()


@pytest.mark.parametrize(
    ("text", "mend"),
    [
        ("name = ", "is not TOML"),
        (LEAST.replace("key_variable", "#"), "missing required field `key_variable`"),
        (LEAST + "compcat = 'x'", "Did you mean compact?"),
        (LEAST + "traits.summary_marker = []", "Did you mean summary_markers?"),
        (LEAST + "environment.DEBUG = 1", "Expected `str`, got `int`"),
        (LEAST + "environment.KEY = '{apikey}'", "Did you mean api_key?"),
        (LEAST.replace("{base_url}", "x"), "would miss litmus"),
        (LEAST + "files.'../.bashrc' = ''", "inside the agent's home"),
        (LEAST + "files.'/etc/acme' = ''", "inside the agent's home"),
        (LEAST + "files.'a.json'.day = 2020-01-01", "in quotes"),
        (LEAST + "settings.a = 1", "Say where its settings go"),
        (LEAST + "traits.volatile_text = ['(']", "cannot be used"),
        (LEAST.replace('"acme"', '"My Agent"'), "lower-case"),
        (LEAST.replace('"acme"', '"gemini-cli"'), "another adapter is called gemini-cli"),
    ],
)
def test_a_bad_file_is_refused_with_the_mend(text, mend):
    with pytest.raises(Refused, match=r"agents/acme\.toml") as refusal:
        load(text)
    assert mend in str(refusal.value)
