"""litmus key"""

from litmus.cli import console, flags


def key(key: flags.Key = None) -> None:
    """Print your public key, for an auditor's --trust file.

    \b
    Example:
      litmus key > keys.pub
    """
    from litmus_format.keys import SigningKey, default_key_path, fingerprint

    public = SigningKey.load(key).public
    print(public)
    console.say(f"{fingerprint(public)}, from {key or default_key_path()}")
