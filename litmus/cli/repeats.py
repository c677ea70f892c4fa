"""Warning of a flag that takes one value and was given several. Only its last use counts."""

from collections import Counter
from typing import Any

from typer import Typer
from typer.core import TyperCommand

from litmus.cli import console


class _Warns(TyperCommand):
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


def warn_of_repeats(app: Typer) -> None:
    """Make each command of `app` warn, after it has read its arguments in any way of its own."""
    for command in app.registered_commands:
        own = command.cls or TyperCommand
        if own is TyperCommand:
            command.cls = _Warns
        elif not issubclass(own, _Warns):
            command.cls = type(own.__name__, (own, _Warns), {})
    for group in app.registered_groups:
        if group.typer_instance:
            warn_of_repeats(group.typer_instance)
