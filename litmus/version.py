"""The installed version."""

from functools import cache


@cache
def version() -> str:
    from importlib import metadata

    return metadata.version("continuity-litmus")
