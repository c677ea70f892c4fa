"""A session with a telltale word in every string and key that its reader can do without."""

CANARY = "canary7q"
#: A reader knows a record by these, so a file with another word there is no session.
_KINDS = ("type", "role", "subtype", "kind")


def with_canaries(value, draws, key=""):
    """Equal strings stay equal, so links hold. Every object gains members that nobody knows."""
    if isinstance(value, str):
        return value if key in _KINDS else f"{value} {CANARY}"
    if isinstance(value, list | tuple):
        return [with_canaries(each, draws, key) for each in value]
    if not isinstance(value, dict):
        return value
    known = {name: with_canaries(inner, draws, name) for name, inner in value.items()}
    unknown = draws.choice([CANARY, [CANARY], {CANARY: {"path": f"/{CANARY}", "type": CANARY}}])
    names = [f"{CANARY}{draws.randrange(99)}", draws.choice(["cwd", "gitBranch", "model", "slug", "version"])]
    return known | {name: unknown for name in names if name not in known}
