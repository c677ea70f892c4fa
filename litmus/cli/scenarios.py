"""litmus scenarios"""

from litmus.cli import console, flags


def scenarios(verbose: flags.Verbose = False, json: flags.Json = False) -> None:
    """List the built-in scenarios.

    --verbose adds the steps of each, and the bug reports behind it.

    \b
    Example:
      litmus scenarios
    """
    from litmus_reports.document import Block, Facts, Heading
    from litmus_suites.scenarios.library import BUILT_IN, built_in

    found = list(map(built_in, BUILT_IN))
    if json:
        console.print_json({"scenarios": found})
        return
    blocks: list[Block] = [Heading(f"{len(found)} scenarios. Record one with --scenario NAME.")]
    if not verbose:
        console.print_blocks(*blocks, Facts([(each.name, each.description) for each in found]))
        return
    for each in found:
        steps = ", ".join(" ".join(filter(None, [step.do, step.how])) for step in each.steps)
        reports = [("" if n else "reports", url) for n, url in enumerate(each.reports)]
        rows = [("scenario", each.name), ("tests", each.description), ("steps", steps)]
        blocks.append(Facts([*rows, *reports]))
    console.print_blocks(*blocks)
