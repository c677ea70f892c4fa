"""The flags of every command that records: `record`, `bisect` and `gauntlet run`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from litmus.cli import flags

if TYPE_CHECKING:
    from litmus.recording.options import Options


@dataclass(frozen=True)
class RecordingFlags:
    allow_live: Annotated[
        bool, Option("--allow-live", help="Call a real model. This may spend quota.")
    ] = False
    stand_in: Annotated[
        str | None,
        Option(
            metavar="BEHAVIOUR",
            help="Use litmus's offline model: faithful (keeps every fact), forgetful (its "
            "summaries drop them) or careless (it gets one wrong).",
        ),
    ] = None
    model: Annotated[str | None, Option(metavar="NAME", help="The model to ask for.")] = None
    base_url: flags.BaseUrl = None
    api: flags.Apis = None
    api_key_env: Annotated[
        str | None, Option(metavar="NAME", help="The environment variable that holds the API key.")
    ] = None
    key: flags.Key = None
    jobs: flags.Jobs = 1
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show what would be recorded, and start nothing.")
    ] = False
    timeout: flags.Timeout = 180
    max_requests: Annotated[
        int | None, Option(min=1, metavar="N", help="Stop after this many calls to the model.")
    ] = None
    max_tokens: Annotated[
        int | None, Option(min=1, metavar="N", help="Stop once this many tokens are spent.")
    ] = None
    limit: flags.Limit = None

    def options(
        self, output: Path, resume: Path | None = None, shard: str | None = None
    ) -> "Options":
        from litmus.recording.options import Options, parse_share
        from litmus_format.limits import Limits
        from litmus_standin.behaviours import Behaviour

        return Options(
            output,
            allow_live=self.allow_live,
            stand_in=flags.choose("stand-in", self.stand_in, Behaviour),
            model=self.model,
            base_url=self.base_url,
            apis=flags.apis(self.api),
            api_key_env=self.api_key_env,
            key=self.key,
            jobs=self.jobs,
            resume=resume,
            timeout=self.timeout,
            max_requests=self.max_requests,
            max_tokens=self.max_tokens,
            limits=Limits.parse(self.limit or ()),
            dry_run=self.dry_run,
            shard=parse_share(shard),
        )
