"""Warning of a flag that takes one value and was given several. Only its last use counts."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from litmus.cli import console


class WarningCommand(TyperCommand):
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
