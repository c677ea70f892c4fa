"""What is left when litmus is killed outright."""

import os
import signal
import subprocess

import pytest

from support import LITMUS, wait_until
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
