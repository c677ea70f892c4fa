"""Made-up logins. A logged-in client sends different requests, so its replay needs a login."""

import base64
import json
import time

TOKEN = "litmus-made-up-login"


def far_off() -> int:
    """A time, in seconds, so far off that no client tries to refresh the login."""
    return int(time.time()) + 30 * 86_400


def unsigned_jwt(claims: dict[str, object]) -> str:
    segments = [json.dumps({"alg": "none"}), json.dumps(claims | {"exp": far_off()}), TOKEN]
    encoded = [base64.urlsafe_b64encode(segment.encode()).decode() for segment in segments]
    return ".".join(segment.rstrip("=") for segment in encoded)
