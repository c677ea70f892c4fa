"""One working session of each real client, run as its users run it, against a scripted model.

The agent reads a file, hands another to a sub-agent, and reads a third. That answer claims a full
context, so the client compacts. The summary keeps `KEPT`, and leaves `LOST` out.
"""

import json
import os
from pathlib import Path

from msgspec.structs import replace

from litmus_conversation.dialects import dialect_for, path_of, render
from litmus_conversation.dialects.neutral import Answer, ToolCall, Usage
from litmus_format.limits import DEFAULT_LIMITS
from litmus_standin.tools import run_command
from support import Word, litmus, only_run
from support.upstream import Upstream

KEPT, LOST, DELEGATED = "TICKET-4711", "REGION-eu-9", "AUDIT-0815"
REQUEST = "Please look into the notes in this folder, and tell me what is left to do."
TASK = "Open audit.txt and report back in one sentence."
SUMMARY = f"The agent is going through the notes on {KEPT}. It has had the audit looked at, and has yet to report."
FILES = {
    "notes.txt": f"Ticket {KEPT}.\nDeploy only to {LOST}.\n" + "Nothing else of note here.\n" * 400,
    "audit.txt": f"Finding {DELEGATED} is closed.\n",
    "last.txt": "That is all.\n",
}
KEY = "made-up-key-0123456789abcdef"

#: The input tokens at which each client compacts.
_FULL = {"claude-code": 190_000, "codex-cli": 265_000, "gemini-cli": 900_000, "opencode-cli": 198_000}
_DELEGATING = {
    "Agent": {"description": "Audit", "prompt": TASK, "subagent_type": "general-purpose", "run_in_background": False},
    "task": {"description": "Audit", "prompt": TASK, "subagent_type": "general"},
    "invoke_agent": {"agent_name": "generalist", "prompt": TASK},
    "spawn_agent": {"message": TASK},
}
_ASKS_FOR_A_SUMMARY = ("TEXT ONLY", "CONTEXT CHECKPOINT", "<conversation>", "<state_snapshot>")


class Script:
    def __init__(self, client, summary=SUMMARY):
        self.client, self.summary, self.done = client, summary, set()

    def __call__(self, call):
        if (dialect := dialect_for(call.path)) is None or call.command != "POST":
            return call.reply({"error": "not here"}, 404)
        prompt = dialect.read_prompt(call.body, path_of(call.path), DEFAULT_LIMITS)
        answer = self.answer(prompt).with_new_id()
        grouped = {"spawn_agent": "multi_agent_v1", "wait_agent": "multi_agent_v1"}
        calls = tuple(replace(c, id=f"call_{answer.id}", namespace=grouped.get(c.name, "")) for c in answer.calls)
        kind, chunks = render(dialect, prompt, replace(answer, calls=calls, usage=answer.usage or Usage(900, 20)))
        return call.stream(chunks, headers={"content-type": kind})

    def answer(self, prompt):
        said = [message for message in prompt.messages if message.role != "system"]
        names = {tool.name for tool in prompt.tools}
        if said and any(marker in said[-1].text for marker in _ASKS_FOR_A_SUMMARY):
            tag = {"claude-code": "summary", "gemini-cli": "state_snapshot"}.get(self.client)
            return Answer(f"<{tag}>\n{self.summary}\n</{tag}>" if tag else self.summary)
        if not names:
            return Answer("A look at the notes")
        if any(TASK in message.text and message.role == "user" for message in said):
            return self.as_sub_agent(prompt, names)
        return self.as_main_agent(prompt, names)

    def as_sub_agent(self, prompt, names):
        if not prompt.holds(DELEGATED):
            return Answer(calls=(run_command(prompt.tools, "cat audit.txt"),))
        report = "The audit has one finding, and it is closed."
        if "complete_task" in names:
            return Answer(calls=(ToolCall("complete_task", json.dumps({"result": {"response": report}})),))
        return Answer(report)

    def as_main_agent(self, prompt, names):
        if self.once("read"):
            return Answer(calls=(run_command(prompt.tools, "cat notes.txt"),))
        if self.once("delegate"):
            (name,) = names & _DELEGATING.keys() or ["spawn_agent"]  # Codex only names its namespace
            return Answer(calls=(ToolCall(name, json.dumps(_DELEGATING[name])),))
        if self.client == "codex-cli" and self.once("wait"):
            target = json.loads(prompt.messages[-1].text)["agent_id"]
            return Answer(calls=(ToolCall("wait_agent", json.dumps({"targets": [target]})),))
        if self.client == "gemini-cli" and self.once("pause"):  # it never compacts the first turn
            return Answer("I have read the notes.")
        if self.once("fill"):
            return Answer(calls=(run_command(prompt.tools, "cat last.txt"),), usage=Usage(_FULL[self.client], 20))
        return Answer("Nothing is left to do.")

    def once(self, step):
        is_new = step not in self.done
        self.done.add(step)
        return is_new


def record_session(client, output="cassettes", request=REQUEST, summary=SUMMARY):
    """Record in the present folder. Returns the run, and the client's home."""
    home, workspace = Path("home").absolute(), Path("workspace").absolute()
    for folder in (home, workspace):
        folder.mkdir()
    for name, text in FILES.items():
        (workspace / name).write_text(text)
    path, command, variables = _COMMANDS[client](home)
    binaries = os.environ["LITMUS_CLIENTS"]
    env = variables | {"HOME": str(home), "PATH": f"{binaries}:{os.environ['PATH']}", "REQUEST": request}
    with Upstream(Script(client, summary)) as upstream:
        shell = Word(f"cd workspace && {command} </dev/null")
        litmus(f"record --allow-live --base-url {upstream.url}{path} --output {output} -- sh -c", shell, env=env)
    return only_run(output), home


def _claude_code(home):
    variables = {
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_AUTO_COMPACT_WINDOW": "200000",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }
    return "", 'claude --model claude-sonnet-4-6 --allowedTools "Bash(cat:*),Agent" -p "$REQUEST"', variables


def _codex(home):
    off = ("analytics.enabled", "check_for_update_on_startup", "features.plugins", "features.apps")
    provider = 'model_providers.m={name=\\"m\\",base_url=\\"$OPENAI_BASE_URL\\",env_key=\\"OPENAI_API_KEY\\"}'
    settings = " ".join(f"-c {key}=false" for key in off)
    flags = (
        f'--skip-git-repo-check -m gpt-5.5 {settings} -c otel.metrics_exporter=none -c model_provider=m -c "{provider}"'
    )
    return "/v1", f'codex exec {flags} "$REQUEST"', {"OPENAI_API_KEY": KEY}


def _gemini(home):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "tools": {"useRipgrep": False},
    }
    (home / ".gemini").mkdir()
    (home / ".gemini" / "settings.json").write_text(json.dumps(settings))
    variables = {"GEMINI_API_KEY": KEY, "GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
    gemini = "gemini --yolo -m gemini-2.5-pro"
    return "", f'{gemini} -p "$REQUEST" </dev/null && {gemini} --resume latest -p "Go on."', variables


def _opencode(home):
    return "/v1", 'opencode run --pure "$REQUEST"', opencode_variables("{env:OPENAI_BASE_URL}", "x", "m")


def opencode_variables(url, provider, model):
    described = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": url, "apiKey": KEY},
        "models": {model: {"limit": {"context": 200_000, "output": 4_000}}},
    }
    config = {"provider": {provider: described}, "enabled_providers": [provider]}
    config |= dict.fromkeys(("model", "small_model"), f"{provider}/{model}")
    config |= {"share": "disabled", "snapshot": False, "permission": {"*": "allow"}, "compaction": {"tail_turns": 0}}
    off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    variables = {f"OPENCODE_DISABLE_{name}": "1" for name in off}
    return variables | {"OPENCODE_CONFIG_CONTENT": json.dumps(config), "npm_config_offline": "true"}


_COMMANDS = {"claude-code": _claude_code, "codex-cli": _codex, "gemini-cli": _gemini, "opencode-cli": _opencode}
CLIENTS = list(_COMMANDS)
