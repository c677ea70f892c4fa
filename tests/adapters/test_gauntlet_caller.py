"""What a provider's failures lead to: a wait, an adaptation, a wrong answer, or no score at all."""

import json
import threading
import time
from contextlib import closing

import httpx
import pytest

from litmus_adapters.memory.base import Settings
from litmus_adapters.memory.caller import Caller, CallFailed, Provider, Watch
from litmus_adapters.memory.chat import ChatModel, CutOff
from litmus_adapters.memory.finished import FinishedCalls
from litmus_format.bundles import StoredFile
from litmus_format.errors import Refused
from litmus_suites.sentences.gauntlet import CHECK
from support import forge, gauntlet
from support.gauntlet import error
from support.upstream import Upstream

KEY = "sk-0123456789abcdef"
OK = {"choices": [{"message": {"content": "fine"}, "finish_reason": "stop"}]}
GOOGLE_MINUTE = [error("You exceeded your current quota.", code=429, details=[{"retryDelay": "37s"}])]
GOOGLE_DAY = [error("quota", details=[{"quotaId": "GenerateRequestsPerDayPerProject"}, {"retryDelay": "9s"}])]


class Clock(threading.Event):
    def __init__(self):
        super().__init__()
        self.pauses = []

    def wait(self, seconds):
        self.pauses.append(seconds)


@pytest.fixture(scope="module")
def server():
    with Upstream(None) as upstream:
        yield upstream


@pytest.fixture
def chat(server):
    server.calls.clear()
    clock, told = Clock(), []
    with forge.recording() as recorder:
        watch = Watch(clock, on_wait=told.append)
        with closing(Caller(Provider(server.url, KEY, 30, 1000), server.url, recorder, watch, {})) as caller:
            model = ChatModel(caller, "m", Settings())
            model.pauses, model.told = clock.pauses, told
            yield model
            model.hang_up()


def in_turn(*replies):
    """These replies, and then answers."""
    left = iter(replies)
    return lambda call: call.reply(*next(left, (OK,)))


def ask(chat):
    return chat([("user", "a long prompt")], 50)


def sent(server):
    return [json.loads(call.body) for call in server.calls]


@pytest.mark.parametrize(
    ("reply", "times", "pauses"),
    [
        (({}, 429), 7, [1, 2, 4, 8, 16, 30, 30]),
        ((error("Rate limit exceeded", code=429), 200), 2, [1, 2]),
        ((GOOGLE_MINUTE, 429), 2, [37, 37]),
        ((error("Rate limit reached. Please try again in 1500ms."), 429), 1, [1.5]),
        (({}, 429, {"retry-after": 7}), 6, [7] * 6),
        (({}, 503, {"retry-after": 9999}), 3, [120] * 3),
        (({}, 503, {"retry-after": "Thu, 01 Jan 2015 00:00:00 GMT"}), 3, [0] * 3),
        (({}, 503, {"retry-after": "soon"}), 3, [0.25, 0.5, 1]),
    ],
)
def test_a_passing_failure_is_waited_out_aloud(server, chat, reply, times, pauses):
    server.behave = in_turn(*[reply] * times)
    assert ask(chat) == "fine"
    assert chat.pauses == pauses
    assert len(chat.told) == sum(pause >= 1 for pause in pauses)


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (([error("API key not valid. Please pass a valid API key.", code=400)], 400), "Check the API key"),
        ((error(f"Incorrect API key provided: {KEY}"), 401), r"provided: \[the key\]"),
        ((error("m is not a valid model ID"), 400), "Check --base-url and --model"),
        ((error("Insufficient credits", code=402), 200), "quota is spent"),
        ((GOOGLE_DAY, 429), "quota is spent"),
        (({}, 429), "has not lifted"),
        (({}, 429, {"retry-after": 3600}), "has not lifted"),
        ((error("Unrecognized request argument supplied: chat_template_kwargs"), 400), "one-line prompt too"),
        ((error("Country not supported"), 403), "one-line prompt too"),
        ((b"<html>Bad gateway</html>", 502), "server is failing"),
    ],
)
def test_what_every_call_would_meet_stops_the_run(server, chat, reply, advice):
    server.behave = lambda call: call.reply(*reply)
    with pytest.raises(Refused, match=advice):
        ask(chat)
    made = len(server.calls)
    with pytest.raises(Refused):
        ask(chat)
    assert len(server.calls) == made


@pytest.mark.parametrize(
    ("reply", "is_checked"),
    [
        ((error("This model's maximum context length is 4096 tokens. Lower max_tokens or temperature."), 400), False),
        ((error("Request too large for m on tokens per min (TPM): Limit 30000, Requested 50000."), 429), False),
        ((b"", 413), False),
        ((error("Ce texte ne convient pas"), 400), True),
        ((error("out of memory"), 500), True),
    ],
)
def test_what_only_this_prompt_meets_is_its_own_failure(server, chat, reply, is_checked):
    server.behave = lambda call: call.reply(*reply) if b"long prompt" in call.body else call.reply(OK)
    with pytest.raises(CallFailed):
        ask(chat)
    assert (sent(server)[-1]["messages"][0]["content"] == CHECK) == is_checked
    assert sent(server)[-1]["temperature"] == 0


def test_a_reasoning_models_parameters_are_learnt_once(server, chat):
    server.behave = provider = gauntlet.Provider(reasons=600)
    assert not any(isinstance(ask(chat), CutOff) for _ in range(3))
    assert provider.rejections == 2
    assert sent(server)[-1].keys() == {"model", "max_completion_tokens", "messages"}
    assert sent(server)[-1]["max_completion_tokens"] == 1050


@pytest.mark.parametrize(
    ("message", "usage"),
    [
        ({"content": None}, {}),
        ({"content": "fi", "reasoning_content": "hm"}, {}),
        ({"content": "fi"}, {"completion_tokens_details": {"reasoning_tokens": 49}}),
        ({"content": "fi"}, {"prompt_tokens": 5, "completion_tokens": 1, "total_tokens": 55}),
    ],
)
def test_a_reply_that_reasoning_cut_off_is_asked_again_with_room(server, chat, message, usage):
    server.behave = in_turn(({"choices": [{"message": message, "finish_reason": "length"}], "usage": usage},))
    assert ask(chat) == "fine"
    assert [request["max_tokens"] for request in sent(server)] == [50, 1050]


def test_a_prompt_does_not_fail_for_the_room_that_was_added(server, chat):
    cut = {"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}
    server.behave = in_turn((cut,), (error("maximum context length is 1024: 1050 in the completion"), 400))
    assert ask(chat) == "fine"
    assert [request["max_tokens"] for request in sent(server)] == [50, 1050, 50]


def test_an_output_limit_that_no_prompt_fits_beside_is_a_bad_parameter(server, chat):
    server.behave = lambda call: call.reply(error("maximum context length is 8192: 99999 in the completion"), 400)
    with pytest.raises(Refused, match="one-line prompt too"):
        chat([("user", "hi")], 99_999)


def test_a_finished_call_answers_once_even_if_its_prompt_has_yesterdays_date(monkeypatch):
    def dated():
        return json.dumps({"today": time.strftime("%Y-%m-%d", time.gmtime(time.time()))}).encode()

    with forge.recording() as recorder:
        call = recorder.request("POST", "http://a.test/v1/embeddings", [], dated())
        call.respond(200, [])
        call.chunk(b"{}")
        call.end()
        tomorrow, finished = time.time() + 86_400, FinishedCalls()
        monkeypatch.setattr(time, "time", lambda: tomorrow)
        finished.take_in(StoredFile("earlier", recorder.path).cassette())
        assert finished.reuse(dated(), recorder).content == b"{}"
        assert finished.reuse(dated(), recorder) is None


def test_a_refusal_is_no_answer(server, chat):
    server.behave = in_turn(({"choices": [{"message": {"content": "fine"}, "finish_reason": "content_filter"}]},))
    with pytest.raises(CallFailed, match="content_filter"):
        ask(chat)


def test_an_arms_endpoint_takes_its_own_key_alone_and_sends_the_users(server, chat):
    server.behave = gauntlet.Provider()
    endpoint, request = chat.endpoint(), {"model": "e", "input": ["a b"]}
    with httpx.Client(base_url=endpoint.base_url, verify=False) as client:
        assert client.post("embeddings", json=request).status_code == 401
        client.headers["authorization"] = f"Bearer {endpoint.api_key}"
        assert client.post("embeddings", content=b"[").status_code == 400
        assert client.post(f"{endpoint.base_url}/{server.url}/x", json=request).status_code == 404
        assert len(client.post("embeddings", json=request).json()["data"][0]["embedding"]) == 96
    assert KEY not in endpoint
    assert [call.headers["authorization"] for call in server.calls] == [f"Bearer {KEY}"]
