"""What the stand-in knows, and that the real SDKs can talk to it."""

import asyncio
import json

import anthropic
import httpx
import openai
import pytest

from litmus_conversation.dialects.neutral import Message, Prompt
from litmus_proxy.loopback import serve
from litmus_standin.model import StandIn
from litmus_standin.server import application
from litmus_suites.gauntlet.generator import generate_at
from litmus_suites.sentences import gauntlet
from litmus_suites.sentences.continuity import QUESTION

TOLD = f"sentinel = `old`\nsentinel = `new-value`\n{QUESTION}"


@pytest.fixture(scope="module")
def origin():
    with serve(application(StandIn("faithful"))) as origin:
        yield origin


def test_it_knows_only_what_the_prompt_holds_and_nothing_from_an_earlier_one():
    model = StandIn("faithful")
    assert json.loads(model(Prompt("m", (Message("user", TOLD),))).text)["sentinel"] == "new-value"
    assert set(json.loads(model(Prompt("m", (Message("user", QUESTION),))).text).values()) == {"UNKNOWN"}


def test_a_router_gets_json_whatever_the_user_said():
    router = Message("system", 'Reply with {"complexity_score": 30}.')
    answer = StandIn("faithful")(Prompt("m", (router, Message("user", "Compress the images."))))
    assert json.loads(answer.text)["complexity_score"] == 100


@pytest.mark.parametrize("difficulty", ["easy", "hard"])
@pytest.mark.parametrize("summary_comes", ["first", "last"])
def test_it_keeps_the_gauntlets_facts_wherever_a_client_puts_its_summary(difficulty, summary_comes):
    dataset, model = generate_at(difficulty, 2, 1), StandIn("faithful")
    history = [Message("user", gauntlet.dated(each.content, each.dated)) for each in dataset.messages]
    half, ask = len(history) // 2, Message("user", "Summarise this.")
    joined = Message("user", "".join(message.text for message in history[:half]))
    first = [Message("assistant", model(Prompt("m", (joined, ask))).text)]
    later = [*first, *history[half:]] if summary_comes == "first" else [*history[half:], *first]
    summary = Message("user", model(Prompt("m", (*later, ask))).text)

    def answers(*memory):
        asked = (f"{gauntlet.CLIENT_INSTRUCTIONS}\nQuestion: {probe.question}" for probe in dataset.probes)
        replies = (model(Prompt("m", (*memory, Message("user", text)))) for text in asked)
        return [json.loads(reply.text)["answer"].upper() for reply in replies]

    assert answers(summary, *history[:half]) == [probe.answer.upper() for probe in dataset.probes]
    assert set(answers()) == {"UNKNOWN"}


def test_the_openai_sdk_understands_it(origin):
    client, messages = (openai.OpenAI(base_url=f"{origin}/v1", api_key="x"), [{"role": "user", "content": TOLD}])
    text = client.chat.completions.create(model="m", messages=messages).choices[0].message.content
    assert "new-value" in text
    with client.responses.stream(model="m", input=TOLD) as stream:
        assert stream.get_final_response().output_text == text


def test_the_anthropic_sdk_understands_it(origin):
    async def ask():
        async with (
            anthropic.AsyncAnthropic(base_url=origin, api_key="x") as client,
            client.messages.stream(model="m", max_tokens=9, messages=[{"role": "user", "content": TOLD}]) as stream,
        ):
            return await stream.get_final_text()

    assert "new-value" in asyncio.run(ask())


def test_it_refuses_what_it_cannot_read(origin):
    assert httpx.post(f"{origin}/v1/messages", content=b"{").status_code == 400
    assert httpx.get(f"{origin}/v1/models").status_code == 404


@pytest.mark.parametrize(
    "asks", ["Condense the dialogue above into notes.", "Extract the facts worth remembering, as a list."]
)
def test_a_summary_prompt_that_it_does_not_know_gets_every_labelled_fact(asks):
    told = Message("user", "Use (区域 = `华东-7`), and never forget:ticket = `OPS-1`.")
    text = StandIn("faithful")(Prompt("m", (told, Message("assistant", "Noted."), Message("user", asks)))).text
    assert "区域 = `华东-7`" in text
    assert "ticket = `OPS-1`" in text
