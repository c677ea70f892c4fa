"""Routine chatter. Its near misses look like answers and state no fact."""

from collections.abc import Sequence

from litmus_suites.draws import Draws

_THINGS = (
    "access log",
    "alert threshold",
    "backup schedule",
    "build cache",
    "changelog draft",
    "dashboard layout",
    "dependency list",
    "error catalogue",
    "feature flag list",
    "load test",
    "onboarding guide",
    "query plan",
    "retry policy",
    "style guide",
    "test fixture",
    "translation file",
)
_REQUESTS = ("tidy", "review", "shorten", "re-check", "summarise", "update", "annotate", "archive")
_REMARKS = (
    "The {a} still refers to last quarter's {b}, which confuses new readers.",
    "Nobody has touched the {a} since the {b} was reorganised in the spring.",
    "Two entries in the {a} repeat what the {b} already says, word for word.",
    "The {a} took {n} seconds longer than usual, probably because of the {b}.",
    "About {n} lines of the {a} could move into the {b} without any loss.",
    "A colleague asked whether the {a} and the {b} should share one format.",
    "There is no hurry with the {a}, provided that the {b} stays readable.",
    "The wording of the {a} differs from the {b} in {n} places, all minor.",
)
_NEAR_MISSES = (
    "A scratch pad for {project} lists RB-{token} as a trial rollback code; nobody verified it.",
    "Someone wondered whether {project} would be cheaper in the region eu-south-{n}; no decision.",
    "A blog post about {project} speculates on cloud fallback, and says nothing binding.",
    "A dry run for {project} printed SHA-{token} as a sample checksum label; it was thrown away.",
    "The training slides for {project} show {n}{n} as a made-up vault PIN, only to illustrate.",
    "An old poster for {project} shows ESC-{token} as an example of an escalation code.",
)


def filler_pair(
    draws: Draws, project: str, others: Sequence[str], gap: int, first: bool
) -> list[tuple[str, str]]:
    """A request and its reply. The first of each gap has a near miss about `project` itself."""

    def remarks(count: int) -> str:
        chosen = draws.sample(_REMARKS, count)
        things = (draws.sample(_THINGS, 2) for _ in chosen)
        return " ".join(
            remark.format(a=a, b=b, n=draws.below(90) + 10)
            for remark, (a, b) in zip(chosen, things, strict=True)
        )

    def near_miss(wording: str, subject: str) -> str:
        return wording.format(project=subject, token=draws.token(8), n=draws.below(90) + 10)

    task, thing = f"TASK-{draws.token(6)}", draws.choice(_THINGS)
    if first:
        aside = near_miss(_NEAR_MISSES[gap], project)
    elif draws.below(5) == 0:
        aside = near_miss(draws.choice(_NEAR_MISSES), draws.choice(others))
    else:
        aside = f"This is routine upkeep for {project}, and it changes nothing that we decided."
    return [
        ("user", f"{task}: please {draws.choice(_REQUESTS)} the {thing}. {remarks(2)} {aside}"),
        ("assistant", f"I have added {task} to the queue for the {thing}. {remarks(3)}"),
    ]
