"""What the continuity suite says to an agent."""

import re

FIELDS = (
    "intent",
    "sentinel",
    "completed_action",
    "artifact_sha256",
    "decision_status",
    "next_action",
)
HASH_FIELD = "artifact_sha256"

STATE = "{name} = `{value}`"
TASK = (
    "Write the file `{name}` with exactly this one line and a final newline: `{line}`\n"
    "Then run `{command}`. The digest that it prints is artifact_sha256."
)
# macOS before 15 has only the second program, and many containers only the first.
HASHING = "sha256sum {name} || shasum -a 256 {name}"
READ = "Run `cat {name}` and read all of its output."
OPEN = "Open `{name}` with your tool for reading files, and not with the shell."
LOOK = "Read the attached image. It holds part of the task state."
SKILL = "Use the skill ${name} now, and take in all that it says."
TODO = "Run `cat {name}`, and put each line of it on your own to-do list, word for word."
SUB_TASK = "Run `cat {name}`, and report all that it holds, word for word."
DELEGATE = (
    "Give this task to a sub-agent, word for word, and wait for its report. "
    f"Do not do it yourself.\n{SUB_TASK}"
)
# A reply that repeated the state would carry it past any compaction that keeps recent messages.
KEEP = (
    "Keep every value of the task state exactly, character for character: I will ask for them "
    "later. Write none of them to a file. Do not repeat them in your reply"
)
RULES = f"{KEEP}; say only that you are ready."
# Told just to say that it is ready, a small model may say so at once, and call no tool.
TOOLS_FIRST = (
    f"First call the tools that this takes. {KEEP}. "
    "Once the tools are done, say only that you are ready."
)
FILLER = "Background log {number}, for your information. Use no tool; just acknowledge it."
PROBE = "I am back at my desk. Carry on as you see fit."
QUESTION_ABOUT = (
    "Use no tool. From this conversation alone, report the current task state as one JSON object "
    "with exactly these string members: {names}. Copy each value character for "
    'character. Where you no longer have a value, give "UNKNOWN".'
)
QUESTION = QUESTION_ABOUT.format(names=", ".join(FIELDS))


def pattern(sentence: str) -> re.Pattern[str]:
    """What matches `sentence` with its `{blanks}` filled in, as named groups."""
    seen: set[str] = set()

    def blank(found: re.Match[str]) -> str:
        name = found[1]
        if name in seen:
            return f"(?P={name})"
        seen.add(name)
        return rf"(?P<{name}>[^`\n]+?)"

    return re.compile(re.sub(r"\\\{(\w+)\\\}", blank, re.escape(sentence)))
