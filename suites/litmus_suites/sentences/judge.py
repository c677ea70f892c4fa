"""What a judge model is asked, and how its reply is read. The verifier does both again."""

import json
import re

INSTRUCTIONS = (
    "You mark one answer against an answer key. You are given a JSON object with the question, "
    "the key and the answer. Reply yes if the answer says what the key says, in any wording or "
    "date format. Reply no if it differs, gives only a part of what the key asks for, is too "
    "vague to check, or offers several guesses. Reply with that one word."
)
_ABSTENTION = "The question has no answer. Reply yes only if the answer says that it is unknown."
_DESCRIBED = "The key describes a good answer. Reply yes if the answer fits that description."
#: LongMemEval and BEAM mark these kinds of question by rules of their own.
_RULES = {
    "temporal-reasoning": "A count of days, weeks or months may be off by one.",
    "knowledge-update": "Older values may be mentioned, if the key's is given as the current one.",
    "single-session-preference": (
        "The key describes a good answer. Reply yes if the answer makes right use of what is "
        "known about the user, even where it leaves some points out."
    ),
    "instruction_following": _DESCRIBED,
    "preference_following": _DESCRIBED,
}


def conversation(question: str, category: str, key: str, answer: str) -> list[tuple[str, str]]:
    rule = _ABSTENTION if key.upper() == "UNKNOWN" else _RULES.get(category, "")
    case = json.dumps({"question": question, "key": key, "answer": answer}, ensure_ascii=False)
    return [("system", f"{INSTRUCTIONS} {rule}".strip()), ("user", case)]


def read_ruling(reply: str) -> bool | None:
    """None unless the reply says just one of yes and no, or opens with one."""
    words = re.findall(r"[a-z]+", reply.lower())
    said = {"yes", "no"}.intersection(words[:1]) or {"yes", "no"}.intersection(words)
    return "yes" in said if len(said) == 1 else None
