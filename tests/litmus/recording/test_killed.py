"""What is left when litmus is killed outright."""

import os
import signal
import subprocess
import sys

import pytest

from support import LITMUS, script, wait_until
from support.processes import working_in

pytestmark = pytest.mark.usefixtures("toy")


def test_no_client_key_or_folder_outlives_litmus(tmp_path):
    temp = tmp_path / "temp"
    temp.mkdir()
    flags = ["record", "--adapter", "toy", "--stand-in", "faithful", "--client-config", "quirk=hang"]
    with subprocess.Popen([*LITMUS, *flags], env=os.environ | {"TMPDIR": str(temp)}, start_new_session=True) as run:
        try:
            wait_until(lambda: len(working_in(temp)) == 2)  # the client, and a child of its own
            assert not [file for file in temp.rglob("*.pem") if b"PRIVATE KEY" in file.read_bytes()]
        finally:
            os.killpg(run.pid, signal.SIGKILL)
    wait_until(lambda: not working_in(temp) and not os.listdir(temp))


def test_a_pytest_run_that_is_killed_while_it_records_leaves_no_folder(pytester, tmp_path):
    temp = tmp_path / "temp"
    temp.mkdir()
    suite = """if True:
        import os, pathlib, pytest

        @pytest.mark.litmus(base_url="https://models.test")
        def test_it():
            assert list(pathlib.Path(os.environ["TMPDIR"]).glob("litmus-ca-*"))
            os.kill(os.getpid(), 9)
    """
    pytester.makepyfile(suite)
    command = [sys.executable, "-m", "pytest", "-p", "litmus.testing.plugin", "--litmus-allow-live"]
    env = os.environ | {"TMPDIR": str(temp), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert subprocess.run(command, env=env, capture_output=True).returncode == -signal.SIGKILL
    wait_until(lambda: not os.listdir(temp))


def test_a_users_forked_worker_does_not_keep_their_program_from_ending():
    program = """if True:
        import multiprocessing.util, time
        from litmus_adapters.leftovers import disposable_folder

        with disposable_folder():
            multiprocessing.get_context("fork").Process(target=time.sleep, args=[90], daemon=True).start()
    """
    assert subprocess.run(script(program), timeout=45).returncode == 0
