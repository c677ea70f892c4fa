"""Exchanges that ask no model, but fetch or change what an OpenAI Responses server keeps."""

import re
from collections import defaultdict, deque

from litmus_conversation.dialects import framing, members, path_of
from litmus_conversation.dialects.neutral import Answer
from litmus_conversation.dialects.responses_items import read_items
from litmus_conversation.history import ServerHistory
from litmus_format.cassette import Exchange
from litmus_format.limits import Limits

_RESPONSE = r"/responses/([^/]+)(?:/cancel)?$"
_CONVERSATION = r"/conversations(?:/([^/]+)/items)?$"


class ResponseStore:
    """One recording's. Nothing in it is decoded until a prompt or an answer needs it."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.history = ServerHistory()
        #: By a response's id, the exchanges that asked what had become of it.
        self.fetches: defaultdict[str, list[Exchange]] = defaultdict(list)
        self._additions: deque[tuple[Exchange, str | None]] = deque()

    def note(self, exchange: Exchange) -> None:
        if exchange.status != 200:
            return
        path = path_of(exchange.url)
        if (found := re.search(_RESPONSE, path)) and exchange.method != "DELETE":
            self.fetches[found[1]].append(exchange)
        elif (found := re.search(_CONVERSATION, path)) and exchange.method == "POST":
            self._additions.append((exchange, found[1]))

    def fetched(self, identity: str) -> tuple[Exchange, Answer] | None:
        """The exchange that brought the end of a response, and the answer in it."""
        from litmus_conversation.dialects import openai_responses

        for exchange in reversed(self.fetches.get(identity, ())):
            payloads = framing.payloads(exchange.response_body, self.limits)
            answer = openai_responses.read_answer(payloads, self.limits)
            if answer.finish not in ("pending", "cut"):
                return exchange, answer
        return None

    def catch_up(self, line: int) -> None:
        """Tell the history of the conversations started, and the items added, before `line`."""
        while self._additions and self._additions[0][0].line < line:
            exchange, identity = self._additions.popleft()
            if identity is None:
                created = members.read_object(exchange.response_body, self.limits) or {}
                identity = members.string(created.get("id"))
                self.history.start_conversation(identity)
            request = members.read_object(exchange.request_body, self.limits) or {}
            self.history.add_items(identity, read_items(request.get("items")))
