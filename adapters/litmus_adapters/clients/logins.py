"""Made-up logins. A logged-in client words its requests otherwise, so a replay needs one too."""

import base64
import json
import time

TOKEN = "litmus-made-up-login"


def far_off() -> int:
    """A time, in seconds, so far off that no client tries to refresh the login."""
    return int(time.time()) + 30 * 86_400


def unsigned_jwt(claims: dict[str, object]) -> str:
    pieces = [json.dumps({"alg": "none"}), json.dumps(claims | {"exp": far_off()}), TOKEN]
    encoded = [base64.urlsafe_b64encode(piece.encode()).decode() for piece in pieces]
    return ".".join(piece.rstrip("=") for piece in encoded)
