import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import settings

from litmus_format.keys import SigningKey
from support import ROOT, SHARED, TOY_ENVIRONMENT, need

pytest_plugins = ["pytester"]

settings.register_profile("litmus", derandomize=True, deadline=None, database=None)
settings.load_profile("litmus")


def pytest_itemcollected(item):
    # A module that takes the toy's environment records with it once, for all of its tests.
    if {"clients", "toy"} & set(item.fixturenames) or hasattr(item.module, "TOY_ENVIRONMENT"):
        item.add_marker("client")


@pytest.fixture(scope="session", autouse=True)
def _sealed_off(tmp_path_factory):
    """A fresh home, no key of the developer's, and only the pinned clients."""
    tools = [os.path.dirname(found) for found in map(shutil.which, ["node", "git"]) if found]
    kept = {
        "HOME": str(tmp_path_factory.mktemp("home")),
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), *tools, os.defpath]),
        "LANG": "C.UTF-8",
        "LITMUS_CLIENTS": str(ROOT / ".clients" / "node_modules" / ".bin"),
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if not name.startswith(("PYTEST", "CI"))]:
            patch.delenv(name)
        for name, value in kept.items():
            patch.setenv(name, value)
        yield


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def key(_sealed_off):
    return SigningKey.load()


@pytest.fixture(scope="session")
def shared():
    need(SHARED.is_dir(), "the public samples in ../shared/data are not here")
    return SHARED


@pytest.fixture(scope="session")
def clients(_sealed_off):
    codex = shutil.which("codex", path=os.environ["LITMUS_CLIENTS"])
    runs = codex and subprocess.run([codex, "--version"], capture_output=True).returncode == 0
    need(runs, "the pinned clients are not installed: they need Node 20 and `make clients`")


@pytest.fixture
def toy(monkeypatch):
    for name, value in TOY_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
