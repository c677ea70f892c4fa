"""What the model was given, where the server keeps, compacts or clears the history."""

import pytest

from litmus_conversation.clearing import PLACEHOLDER
from litmus_conversation.dialects import anthropic
from litmus_conversation.dialects.neutral import Usage
from litmus_conversation.trace import trace
from litmus_conversation.wire import read_conversation
from support.wire import events, heard, imported, recorded

RESPONSES = "POST /v1/responses"
ITEM = {"type": "compaction", "encrypted_content": "sealed"}


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def response(identity, *output, status="completed"):
    return {"id": identity, "status": status, "output": output}


def read(messages):
    return [message.opaque or message.content or message.kind for message in messages]


def test_a_real_anthropic_compaction(shared):
    compacting, after = imported(shared / "server-compaction" / "anthropic.yaml")
    assert compacting.answer.summary.startswith("The user provided a very long context")
    assert (compacting.answer.usage.input, compacting.answer.usage.output) == (55_416, 133)
    assert [m.role for m in after.prompt.messages] == ["system", "assistant", "assistant", "user"]
    assert after.prompt.messages[1:3] == compacting.answer.messages()
    assert after.prompt.discarded == compacting.prompt.messages[1:]


def test_a_real_in_line_item_ends_the_history_before_it(shared):
    *_, compacting, after = imported(shared / "server-compaction" / "openai-in-line.yaml")
    assert [m.opaque or m.text for m in after.prompt.messages] == [compacting.answer.opaque, "What is 2+2?"]
    assert len(after.prompt.discarded) == 6


def test_a_real_conversation_loses_nothing(shared):
    first, second = imported(shared / "server-compaction" / "openai-conversation.yaml")
    assert [m.role for m in first.prompt.messages] == ["system", "user"]
    assert second.prompt.messages[:-1] == first.prompt.messages + first.answer.messages()


def test_a_streamed_compaction():
    iterations = [{"input_tokens": 90, "cache_read_input_tokens": 10, "output_tokens": 7}, {"input_tokens": 5}]
    body = events(
        {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 5}}},
        {"type": "content_block_start", "content_block": {"type": "compaction", "content": None}},
        {
            "type": "content_block_delta",
            "delta": {"type": "compaction_delta", "content": "so far", "encrypted_content": "x"},
        },
        {"type": "message_delta", "delta": {"stop_reason": "compaction"}, "usage": {"iterations": iterations}},
        {"type": "message_stop"},
    )
    answer = heard(anthropic, body)
    assert (answer.summary, answer.text, answer.usage, answer.finish) == ("so far", "", Usage(105, 7), "other")


def test_only_the_last_compaction_that_succeeded_counts():
    first, second, failed = ([{"type": "compaction", "content": text}] for text in ("one", "two", None))
    messages = [user("a"), assistant(first), user("b"), assistant(second), user("c"), assistant(failed)]
    (call,) = recorded(("POST /v1/messages", {"system": "rules", "messages": messages}, {}))
    assert read(call.prompt.messages) == ["rules", "two", "c", "unknown"]
    assert read(call.prompt.discarded) == ["a", "one", "b"]


def edited(messages, applied, **edit):
    request = {"messages": messages, "context_management": {"edits": [{"type": "clear_tool_uses_20250919", **edit}]}}
    closing = {"type": "message_delta", "delta": {}, "context_management": {"applied_edits": [applied]}}
    return recorded(("POST /v1/messages", request, events(closing)))[0].prompt


def tool_use(name, *before):
    call = {"type": "tool_use", "id": name, "name": name, "input": {"of": name}}
    return [assistant([*before, call]), user([{"type": "tool_result", "tool_use_id": name, "content": f"{name} said"}])]


@pytest.mark.parametrize(
    ("edit", "discarded"),
    [
        ({}, ["a said", "b said"]),
        ({"exclude_tools": ["a"]}, ["b said", "c said"]),
        ({"clear_tool_inputs": True}, ['{"of":"a"}', "a said", '{"of":"b"}', "b said"]),
        ({"clear_tool_inputs": ["b"]}, ["a said", '{"of":"b"}', "b said"]),
    ],
)
def test_the_oldest_tool_uses_are_cleared(edit, discarded):
    prompt = edited([message for name in "abcd" for message in tool_use(name)], {"cleared_tool_uses": 2}, **edit)
    assert read(prompt.discarded) == discarded
    assert not any(map(prompt.holds, discarded))
    assert (len(prompt.messages), read(prompt.messages).count(PLACEHOLDER)) == (8, 2)


def test_thinking_is_cleared_by_the_turn():
    one, two, three = ({"type": "thinking", "thinking": text} for text in ("one", "two", "three"))
    messages = [user("q"), *tool_use("a", one), assistant([two, "done"]), user("q"), assistant([three, "done"])]
    prompt = edited(messages, {"cleared_thinking_turns": 1})
    assert read(prompt.discarded) == ["one", "two"]
    assert prompt.holds("three")


@pytest.mark.parametrize(
    ("origin", "managed", "given"),
    [
        ([(RESPONSES, {"input": "q"}, response("r", ITEM))], False, ["sealed", "next"]),
        ([(RESPONSES + "/compact", {"input": "q"}, response("r", ITEM))], True, ["q", "sealed", "next"]),
        (
            [(RESPONSES, {"input": [{"type": "compaction_trigger"}]}, response("r", ITEM))],
            True,
            ["q", "sealed", "next"],
        ),
        ([], True, ["sealed", "next"]),
        ([], False, ["q", "sealed", "next"]),
    ],
)
def test_what_precedes_an_item_is_read_unless_the_item_came_in_line(origin, managed, given):
    request = {"input": [user("q"), ITEM, user("next")], "context_management": [{"type": "compaction"}] * managed}
    assert read(recorded(*origin, (RESPONSES, request, {}))[-1].prompt.messages) == given


def test_kept_history_has_the_wires_order_and_only_the_present_instructions():
    calls = recorded(
        (RESPONSES, {"instructions": "old", "input": "q0"}, response("r0", ITEM, assistant("a0"))),
        (RESPONSES, {"input": "branch", "previous_response_id": "r0"}, response("r1")),
        (RESPONSES, {"instructions": "new", "input": "q1", "previous_response_id": "r0"}, {}),
    )
    assert read(calls[2].prompt.messages) == ["new", "sealed", "a0", "q1"]
    assert read(calls[2].prompt.discarded) == ["q0"]


@pytest.mark.parametrize(
    "request_",
    [
        {"previous_response_id": "gone", "input": "q"},
        {"conversation": {"id": "gone"}, "input": "q"},
        {"input": [{"type": "item_reference", "id": "gone"}, user("q")]},
    ],
)
def test_history_that_was_not_recorded_is_unseen(request_):
    assert read(recorded((RESPONSES, request_, {}))[0].prompt.messages) == ["unseen", "q"]


def test_a_conversation_has_the_items_added_to_it_and_no_failed_call():
    calls = recorded(
        ("POST /v1/conversations", {"items": [user("first")]}, {"id": "c"}),
        (RESPONSES, {"conversation": "c", "input": "q0"}, {"error": {"message": "busy"}}),
        (RESPONSES, {"conversation": "c", "input": "q0"}, response("r0", assistant("a0"))),
        ("POST /v1/conversations/c/items", {"items": [user("added")]}, {}),
        (RESPONSES, {"conversation": {"id": "c"}, "input": "q1"}, {}),
    )
    assert read(calls[2].prompt.messages) == ["first", "q0", "a0", "added", "q1"]
    assert read(calls[0].prompt.messages) == ["first", "q0"]


def test_a_reference_stands_for_an_item_of_an_earlier_answer():
    _, call = recorded(
        (RESPONSES, {"input": "q"}, response("r", assistant("a") | {"id": "msg"})),
        (RESPONSES, {"input": [user("q"), {"type": "item_reference", "id": "msg"}, {"id": "msg"}]}, {}),
    )
    assert read(call.prompt.messages) == ["q", "a", "a"]


def test_a_background_answer_is_what_was_fetched_later():
    fetched, unfetched, last = recorded(
        (RESPONSES, {"input": "q0"}, response("r0", status="queued")),
        ("GET /v1/responses/r0", b"", response("r0", status="in_progress")),
        ("GET /v1/responses/r0", b"", response("r0", assistant("a0"))),
        (RESPONSES, {"input": "q1", "previous_response_id": "r0"}, response("r1", status="queued")),
        (RESPONSES, {"input": "q2", "previous_response_id": "r1"}, {}),
    )
    assert (fetched.answer.text, fetched.answer.finish, unfetched.answer.finish) == ("a0", "stop", "pending")
    assert read(last.prompt.messages) == ["q0", "a0", "q1", "unseen", "q2"]


def message(identity, text):
    return {"type": "message", "id": identity, "content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}


@pytest.mark.parametrize(("again", "system"), [({}, ["A", "B"]), ({"system": "C"}, ["C"])])
def test_anthropic_keeps_a_thread_with_its_system_prompt(again, system):
    first = {"system": ["A", "B"], "messages": [user("one")], "thread": {"type": "create"}}
    second = {"messages": [user("two")], "thread": {"type": "continue", "previous_message_id": "m1"}} | again
    _, call = recorded(("POST /v1/messages", first, message("m1", "yes")), ("POST /v1/messages", second, {}))
    assert read(call.prompt.messages) == [*system, "one", "yes", "two"]


def test_a_system_message_for_one_turn_is_hidden_after_it():
    def note(text):
        return {"role": "system", "content": text, "clear_at": "next_user_message"}

    messages = [user("one"), note("old"), assistant("yes"), user("two"), note("new")]
    (call,) = recorded(("POST /v1/messages", {"messages": messages}, {}))
    assert (read(call.prompt.messages), read(call.prompt.discarded)) == (["one", "yes", "two", "new"], ["old"])


@pytest.mark.parametrize(("tokens", "state"), [(300, "kept"), (100, "cannot-tell")])
def test_where_the_server_may_truncate_only_its_count_shows_that_it_did_not(tokens, state):
    request = {"truncation": "auto", "input": [user("PORT-7431 " * 100)]}
    (call,) = recorded((RESPONSES, request, response("r") | {"usage": {"input_tokens": tokens, "output_tokens": 1}}))
    assert trace(read_conversation([call.decoded()]).main, "PORT-7431").state == state
