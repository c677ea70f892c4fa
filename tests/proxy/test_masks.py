"""What differs between two runs of one client."""

import json

from litmus_conversation.clients import GEMINI
from litmus_proxy.replay.masks import Masks
from litmus_proxy.replay.playables import ReplayRequest, Url


def with_skills(*names):
    skill = "  <skill>\n    <name>{0}</name>\n    <description>On {0}.</description>\n    <location>/{0}/SKILL.md</location>\n  </skill>\n"
    tool = {
        "description": f"Activates a specialized agent skill by name (Available: {', '.join(map(repr, names))}).",
        "parametersJsonSchema": {"properties": {"name": {"enum": names}}},
    }
    body = {"systemInstruction": "".join(map(skill.format, names)), "tools": [{"functionDeclarations": [tool]}]}
    return Masks(traits=GEMINI)(ReplayRequest("POST", Url("", "/", ""), json.dumps(body).encode()))


def test_gemini_may_list_its_skills_in_any_order():
    assert with_skills("deploy", "review") == with_skills("review", "deploy")
    assert with_skills("deploy", "review") != with_skills("deploy")
