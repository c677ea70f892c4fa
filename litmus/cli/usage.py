"""`--help`, with commands and flags grouped by job, and the warning of a repeated flag."""

import re
from collections import Counter
from typing import Any

from typer.core import TyperCommand, TyperGroup

from litmus.cli import console

_MODEL = "--allow-live --stand-in --model --base-url --api --api-key-env"
_CLIENT = "--client-bin --client-version --client-config --client-files --client-home"
_TESTS = "--profile --scenario --boundary --fault --repetitions --seed --probe"
_RECORD = {
    "The model": f"{_MODEL} --allow-host",
    "The recording": "--output --key --max-requests --max-tokens --limit",
    "The client to test": f"--adapter --from --to {_CLIENT}",
    "Its tests": f"{_TESTS} --dry-run --jobs --timeout --resume --shard",
}
#: For each command, the names under each heading. What is not named here comes last.
_JOBS = {
    "litmus": {
        "Find what was lost": "explain reproduce show bisect",
        "Record and replay": "record replay hook gauntlet",
        "Check and share": "verify report redact diff",
        "Other formats": "import export textconv",
        "Get started": "demo doctor scenarios fixture login key",
    },
    "litmus record": _RECORD,
    "litmus run": _RECORD,
    "litmus bisect": _RECORD,
    "litmus replay": {
        "What must match": "--match --ignore --adapter",
        "Replaying a client": f"{_CLIENT} --jobs --timeout",
        "Replaying to a command": "--ignore-request --allow-live --output --base-url --api",
        "Trust": "--trust --allow-tools",
    },
    "litmus verify": {
        "What to print": "--verbose --json",
        "What to require": "--trust --require-pass --expect --update",
    },
    "litmus gauntlet run": {
        "The questions": "--dataset --seed --difficulty --filler-per-gap --sample "
        "--sample-seed --errata --tool-output-chars",
        "The memory systems": "--arms --tail-messages --summary-chunk-messages "
        "--summary-budget-chars --summary-output-tokens --tool-budget --czip-source",
        "Clients as arms": _CLIENT,
        "The model": f"{_MODEL} --embedding-model --max-output-tokens "
        "--reasoning-tokens --disable-thinking",
        "The judge": "--judge-model --judge-base-url --judge-api-key-env",
        "Time and quota": "--dry-run --max-requests --max-tokens --timeout --jobs --resume --shard",
        "The recording": "--output --key --hardware --context-size --limit",
    },
}
#: A number's range, which an error gives when it matters, and a Python type.
_CLUTTER = re.compile(r"; [\d.<=]*x[<>]=[\d.]+|\s+\[[\d.<=]*x[<>]=[\d.]+\]| <[\w\[\]]+>$")


class Group(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        listed = {name: each for name, each in self.commands.items() if not each.hidden}
        _write(ctx, formatter, {name: (name, c.short_help or "") for name, c in listed.items()})
        _write(ctx, formatter, _parameters(self, ctx, "option"))


class Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        _write(ctx, formatter, _parameters(self, ctx, "argument"), "Arguments")
        _write(ctx, formatter, _parameters(self, ctx, "option"))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, uses = self.make_parser(ctx).parse_args(list(args))
        for flag, times in Counter(uses).items():
            takes_one = flag.param_type_name == "option" and not flag.multiple
            if times > 1 and takes_one and not getattr(flag, "is_flag", False):
                dropped = "first use is" if times == 2 else f"first {times - 1} uses are"
                console.say(
                    f"litmus: warning: {flag.opts[0]} takes one value and was given {times}. "
                    f"Its {dropped} dropped."
                )
        return super().parse_args(ctx, args)


def _parameters(command: Any, ctx: Any, kind: str) -> dict[str, tuple[str, str]]:
    rows = {}
    for parameter in command.get_params(ctx):
        if parameter.param_type_name == kind and (row := parameter.get_help_record(ctx)):
            rows[parameter.opts[0]] = _CLUTTER.sub("", row[0]), _CLUTTER.sub("", row[1])
    return rows


def _write(
    ctx: Any, formatter: Any, rows: dict[str, tuple[str, str]], rest: str = "Options"
) -> None:
    for heading, names in [*_JOBS.get(ctx.command_path, {}).items(), (rest, " ".join(rows))]:
        if own := [rows.pop(name) for name in names.split() if name in rows]:
            with formatter.section(heading):
                formatter.write_dl(own, col_max=24)
