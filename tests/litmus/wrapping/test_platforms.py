"""What macOS and Windows need, as far as it can be simulated here."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from litmus.wrapping import process
from litmus_proxy.authority import create_authority
from litmus_proxy.roots import Roots


def test_on_windows_a_command_is_started_by_the_file_that_was_found(monkeypatch):
    Path("codex.cmd").write_text("#!/bin/sh\nexit 7\n")
    Path("codex.cmd").chmod(0o755)
    monkeypatch.setattr(process, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(process.shutil, "which", lambda name: str(Path(f"{name}.cmd").absolute()))
    assert process.run_command(["codex"], {}) == 7


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_an_authority_in_the_systems_store_is_trusted(platform, monkeypatch, tmp_path):
    (tmp_path / "company").mkdir()
    companys = create_authority(tmp_path / "company").read_text()
    ours = create_authority(tmp_path)
    monkeypatch.setitem(sys.modules, "wassima", SimpleNamespace(root_pem_certificates=lambda: [companys]))
    monkeypatch.setattr(sys, "platform", platform)
    roots = Roots(tmp_path, ours, {})
    assert companys in roots.upstream.read_text()
    assert companys in Path(roots.variables["SSL_CERT_FILE"]).read_text()


def test_a_pipe_gets_utf8_whatever_the_locales_encoding():
    program = (
        "import sys\nfrom litmus.cli import streams\nsys.stdout.reconfigure(encoding='cp1252')\n"
        "with streams.guarded(): print('\\u672c', flush=True)"
    )
    assert subprocess.check_output([sys.executable, "-c", program]) == "本\n".encode()
