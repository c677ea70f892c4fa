"""Writes cassettes/sessions/forgotten-rule.json: the pinned opencode, against a scripted model.

cd tests && python -m support.example_session
"""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from litmus_conversation.dialects.neutral import Answer, Usage
from litmus_standin.tools import run_command
from support import ROOT
from support.sessions import Script, opencode_variables
from support.upstream import Upstream

FILES = {
    "schema.sql": "CREATE TABLE orders (id serial, total_cents integer);\n",
    "refunds.sql": "CREATE TABLE refunds (id serial, order_id integer, total_cents integer);\n",
}
PROMPTS = (
    "Add a currency column to orders. Never edit a migration that is already merged. Staging is on port 6543.",
    "Good. Refunds need the same column.",
    "Stop! I told you never to edit merged migrations.",
)
SUMMARY = (
    "Goal: add a currency column to orders and to refunds.\n"
    "Done: orders, in migration 0012.\n"
    "Next: refunds. Staging listens on 6543."
)
#: What the model does at each request, and how full it says that the context is.
STEPS = (
    ("cat schema.sql", 21_400),
    ("I added migration 0012 for orders.", 74_900),
    ("cat refunds.sql", 197_300),
    ("I will add the column by changing migration 0007, which created refunds.", 22_100),
    ("Sorry. I will write a new migration.", 23_600),
)


class Story(Script):
    steps = iter(STEPS)

    def answer(self, prompt):
        if not prompt.tools:
            return Answer(SUMMARY if prompt.holds("<conversation>") else "Scripted example: a forgotten rule")
        step, tokens = next(self.steps)
        if step.startswith("cat "):
            return Answer(calls=(run_command(prompt.tools, step),), usage=Usage(tokens, 20))
        return Answer(step, usage=Usage(tokens, 20))


def environment(home, url):
    path = f"{Path(shutil.which('node')).parent}:{os.defpath}"
    return opencode_variables(url, "scripted", "script") | {"HOME": str(home), "PATH": path}


def write(target):
    with tempfile.TemporaryDirectory() as scratch, Upstream(Story("opencode-cli")) as upstream:
        workspace = Path(scratch, "shop")
        workspace.mkdir()
        for name, text in FILES.items():
            (workspace / name).write_text(text)

        def opencode(*words, typed=""):
            command = [ROOT / ".clients/node_modules/.bin/opencode", *words, "--pure"]
            env = environment(scratch, f"{upstream.url}/v1")
            return subprocess.check_output(command, cwd=workspace, env=env, input=typed, text=True)

        for number, prompt in enumerate(PROMPTS):
            opencode("run", *["--continue"][:number], typed=prompt)
        (session,) = json.loads(opencode("session", "list", "--format=json"))
        target.write_text(opencode("export", session["id"]).replace(scratch.lstrip("/"), "projects"))


if __name__ == "__main__":
    write(ROOT / "cassettes" / "sessions" / "forgotten-rule.json")
