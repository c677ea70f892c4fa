"""What a provider's refusal means: wait, stop the run, or count the prompt as failed."""

import html
import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto

import httpx

from litmus_conversation.dialects.neutral import error_text
from litmus_format import jsonio

_TOO_LONG = re.compile(
    r"context[ _-]?(length|size|window|limit)|too long|too many tokens|request (entity )?too large"
    r"|input token count|reduce the length|maximum (prompt|input|model) length",
    re.IGNORECASE,
)
#: Google says "quota" of a limit by the minute too, so that word alone means nothing.
_SPENT = re.compile(r"insufficient_quota|per[ _-]?day|credit balance", re.IGNORECASE)
_BAD_KEY = re.compile(r"api[ _-]?key", re.IGNORECASE)
_BAD_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|not a valid) model|model\b.{0,80}\b(not found|not exist)",
    re.IGNORECASE,
)
_DELAY = re.compile(r'(?:"retryDelay":\s*"|(?:try again|retry) in )(\d+(?:\.\d+)?) ?(ms|s)')


class Failure(Enum):
    TOO_LONG = auto()
    RATE_LIMIT = auto()
    #: The server's own trouble, which may pass.
    TEMPORARY = auto()
    QUOTA = auto()
    KEY = auto()
    ADDRESS = auto()
    #: It may be this prompt's fault, or that of every call.
    UNCLEAR = auto()


#: What to do about the failures that every later call would meet too.
ADVICE = {
    Failure.RATE_LIMIT: "The rate limit has not lifted. Finish the run later, with --resume",
    Failure.QUOTA: "The quota is spent. Finish the run later, with --resume",
    Failure.KEY: "Check the API key",
    Failure.ADDRESS: "Check --base-url and --model",
}


def classify(response: httpx.Response) -> Failure | None:
    """None for an answer."""
    status = _status(response)
    if status < 300:
        return None
    text = response.text
    if status == 401:
        return Failure.KEY
    if status == 404 or status < 400:
        return Failure.ADDRESS
    if status == 402 or _SPENT.search(text):
        return Failure.QUOTA
    if status == 429:
        # A prompt that is larger than the limit itself cannot be waited for.
        return Failure.TOO_LONG if "Request too large" in text else Failure.RATE_LIMIT
    if status == 413 or (status != 408 and status <= 500 and _TOO_LONG.search(text)):
        return Failure.TOO_LONG
    if status == 408 or status >= 500:
        return Failure.TEMPORARY
    if _BAD_KEY.search(said(response)):
        return Failure.KEY
    return Failure.ADDRESS if _BAD_MODEL.search(text) else Failure.UNCLEAR


def is_too_long(error: str) -> bool:
    return bool(_TOO_LONG.search(error))


def is_of_the_prompt(status: int | None, error: str) -> bool:
    """Whether a client's recorded call failed for what it held, so that the next may not."""
    if status is None or status < 400:
        return is_too_long(error)
    failure = classify(httpx.Response(status, text=error))
    return failure is Failure.TOO_LONG or (status == 400 and failure is Failure.UNCLEAR)


def said(response: httpx.Response) -> str:
    """The provider's own message."""
    error = _error(response)
    return " ".join((error_text(error) if error else response.text).split())[:300].rstrip(".")


def pause_after(response: httpx.Response | None, default: float) -> float:
    """The seconds that the provider says to wait, in Retry-After or in the body."""
    if response is None:
        return default
    header = response.headers.get("retry-after", "")
    try:
        if re.fullmatch(r"[0-9.]+", header):
            return float(header)
        return max((parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds(), 0)
    except (ValueError, TypeError):
        pass
    if found := _DELAY.search(response.text):
        return float(found[1]) / (1000 if found[2] == "ms" else 1)
    return default


def proxy_refusal(response: httpx.Response, url: str) -> str | None:
    """Why litmus's own proxy answered in the provider's place, if it did."""
    if response.status_code == 502 and response.headers.get("server", "").startswith("mitmproxy"):
        cause = re.search(r"<p>(.*?)</p>", response.text, re.DOTALL)
        why = html.unescape(cause[1]).strip() if cause else "no response"
        return f"Cannot reach {url}: {why}."
    if response.status_code == 403 and (own := re.search(r'"litmus: ([^"]+)', response.text)):
        return f"The run stopped: {own[1].rstrip('.')}."
    return None


def _status(response: httpx.Response) -> int:
    """A gateway that has already sent 200 puts the provider's status into the body."""
    if response.is_success and b'"error"' in response.content and (error := _error(response)):
        code = error.get("code") if isinstance(error, dict) else None
        return code if isinstance(code, int) and code >= 400 else 400
    return response.status_code


def _error(response: httpx.Response) -> object:
    body = jsonio.value_of(response.content)
    if isinstance(body, list) and body:  # as Google sends it
        body = body[0]
    return body.get("error") if isinstance(body, dict) else None
