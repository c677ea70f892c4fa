"""The table of what each arm of a gauntlet cost. A cost that nobody reported is `unknown`."""

from litmus_reports.gauntlet.run import GauntletRun
from litmus_reports.text import figure
from litmus_verifier.gauntlet.findings import Cost


def cost_caption(run: GauntletRun) -> str:
    arms = run.arms.values()
    sentences = ["An arm's cost includes its preparation: the calls that take the history in."]
    if any(arm.retrieval_calls for arm in arms):
        sentences.append("Look-ups are the searches and reads that the model asked for.")
    if any(arm.judge for arm in arms):
        sentences.append("The judge's calls are not in it.")
    if any(arm.prompt_tokens is None for arm in arms):
        sentences.append("Tokens are unknown unless every call reported them.")
    if run.stand_in:
        sentences.append("The stand-in's tokens are estimates.")
    return " ".join(sentences)


def cost_rows(run: GauntletRun) -> list[dict[str, str]]:
    rows = []
    for name, arm in run.arms.items():
        look_ups = figure(arm.retrieval_calls) if arm.retrieval_calls else ""
        rows.append(_cost(name, arm) | {"look-ups": look_ups})
        if arm.preparation.calls:
            rows.append(_cost(f"{name}: preparation", arm.preparation))
        if len(arm.models) > 1:
            rows += [_cost(f"{name}: {model}", cost) for model, cost in arm.models.items()]
        if arm.pack_bytes is not None:
            storing = f"{name}: storing {arm.pack_bytes / 1000:,.0f} kB"
            rows.append({"arm": storing, "seconds": _seconds(arm.pack_milliseconds)})
        if arm.judge:
            rows.append(_cost(f"judging {name}", arm.judge))
    return rows


def _cost(label: str, cost: Cost) -> dict[str, str]:
    return {
        "arm": label,
        "calls": figure(cost.calls),
        "look-ups": "",
        "chars in": figure(cost.input_chars),
        "tokens in": figure(cost.prompt_tokens),
        "tokens out": figure(cost.completion_tokens),
        "seconds": _seconds(cost.milliseconds),
    }


def _seconds(milliseconds: int | None) -> str:
    return "unknown" if milliseconds is None else f"{milliseconds / 1000:,.1f}"
