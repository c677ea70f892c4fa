import json

import pytest

from litmus_conversation.dialects.neutral import Message
from litmus_conversation.search import Needle
from litmus_conversation.trace import trace
from support.spoken import Agent, calling, result

DIGEST = "4bf404f2cf71b7be143d3eb45d23be0a1a3d418990e5f1d2c3b4a5968778695a"


@pytest.mark.parametrize("text", [r"C:\repo\a.py", 'git commit -m "fix"', "größe 区域 🙂", "one\ntwo"])
@pytest.mark.parametrize("depth", [1, 2, 3])
def test_a_text_is_found_under_the_escapes_of_a_tools_arguments(text, depth):
    arguments = text
    for _ in range(depth):
        arguments = json.dumps({"input": arguments})
    assert not Needle(text).find(arguments).through_markup


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("Rebuild index X7", "- Rebuild index `X7`"),
        ("Rebuild index X7", "**Rebuild** _index_\n  > X7"),
        ("eu-west-X7", "eu\u2011west\u2011**X7**"),
        ("my_table_X7", r"my\_table\_X7"),
        ("run `make test` first", "run make test first"),
        ("don't push", "don\u2019t push"),
        ("部署到东京X7", "部署到**东京**X7"),
        (DIGEST, f"{DIGEST[:40]}\n  {DIGEST[40:]}"),
    ],
)
def test_markup_is_seen_through_and_said_to_be(text, written):
    assert Needle(text).find(f"Next: {written}.").through_markup


@pytest.mark.parametrize(
    ("text", "written"),
    [("23", "2*3"), ("rm *.py", "rm .py"), ("index X7", "indexX7"), ("my_table", "mytable"), ("X7", "x7"), ("``", "a")],
)
def test_another_text_is_not_found(text, written):
    assert Needle(text).find(written) is None


def test_tool_arguments_and_resent_thinking_are_part_of_the_context():
    agent = Agent()
    agent.send("Commit it.", calling("shell", command=r'cd C:\repo && git commit -m "fix"'))
    agent.history.insert(1, Message("assistant", "The code is X-17.", kind="thinking"))
    agent.send(result("ok"), "Done.")
    main = agent.wire.read().main
    assert {trace(main, text).state for text in (r"C:\repo", 'git commit -m "fix"', "X-17")} == {"kept"}
