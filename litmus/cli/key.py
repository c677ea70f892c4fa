"""litmus key"""

from typing import Annotated

from typer import Option

from litmus.cli import console, flags


def key(
    key: flags.Key = None,
    role: Annotated[
        str | None,
        Option(
            metavar="recorder|redactor", help="Mark the key as good for only this. [default: both]"
        ),
    ] = None,
) -> None:
    """Print your public key, for others to put in a --trust file.

    litmus signs what you record or redact. Your key is made when it is first needed.

    \b
    Example:
      litmus key > keys.pub
    """
    from litmus_format.keys import default_key_path, fingerprint, public_key
    from litmus_format.trust import Role

    flags.choose("role", role, Role)
    public = public_key(key)
    print(f'role="{role}" {public}' if role else public)
    console.say(f"{fingerprint(public)}, from {key or default_key_path()}")
