"""The gauntlet in this process, and a provider that is as particular as the hosted ones."""

import json
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import msgspec

from litmus.recording.gauntlet.arms import record_arms
from litmus.recording.gauntlet.plan import Gauntlet
from litmus.recording.options import Options
from litmus_adapters.memory.base import Settings
from litmus_conversation.dialects import openai_chat
from litmus_format.limits import DEFAULT_LIMITS
from litmus_standin import embeddings
from litmus_standin.model import StandIn
from litmus_verifier.gauntlet.dataset_files import History


def record(datasets, arms, upstream=None, judge=None, settings=None, **more):
    """Against `upstream`, or else the stand-in."""
    source = {"stand_in": "faithful"}
    if upstream:
        source = {"allow_live": True, "base_url": f"{upstream.url}/v1", "model": "m"}
    options = Options(Path("cassettes"), **(source | more))
    remarks = []
    progress = SimpleNamespace(working=str, finished=str, remark=remarks.append)
    histories = [each if isinstance(each, History) else History.of(each) for each in datasets]
    gauntlet = Gauntlet(histories, arms.split(), settings or Settings(), judge_model=judge)
    folder, audit = record_arms(gauntlet, options, progress, options.interrupted("gauntlet"))
    return SimpleNamespace(folder=folder, audit=audit, arms=audit.runs[0].arms, remarks=remarks)


def error(message, **more):
    return {"error": {"message": message, **more}}


class Provider:
    """The behaviour of an OpenAI-compatible server that keeps its own accounts.

    With `reasons`, it has the rules of OpenAI's reasoning models, and thinks for that many tokens.
    """

    def __init__(self, reasons=0, model=None):
        self.reasons, self.model = reasons, model or StandIn("faithful")
        self.calls, self.tokens_in, self.tokens_out, self.rejections = Counter(), Counter(), Counter(), 0

    def __call__(self, call):
        request = json.loads(call.body)
        if call.path.endswith("/embeddings"):
            reply = embeddings.answer(json.dumps(request | {"dimensions": 96}).encode())
        elif refusal := self._refusal(request):
            self.rejections += 1
            return call.reply(refusal, 400)
        else:
            reply = self._complete(call.body, request)
        name, usage = request["model"], reply["usage"]
        self.calls[name] += 1
        self.tokens_in[name] += usage["prompt_tokens"]
        self.tokens_out[name] += usage.get("completion_tokens", 0)
        return call.reply(reply)

    def _refusal(self, request):
        if self.reasons and "max_tokens" in request:
            return error("Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        for name in ("temperature", "top_p") if self.reasons else ():
            if request.get(name, 1) != 1:
                return error(f"Unsupported value: '{name}' does not support {request[name]} with this model.")
        return None

    def _complete(self, body, request):
        answer = self.model(openai_chat.read_prompt(body, "", DEFAULT_LIMITS))
        if self.reasons >= request.get("max_completion_tokens", 1 << 30):
            answer = msgspec.structs.replace(answer, text="", finish="length")
        return openai_chat.write_answer(answer, request["model"])


def locomo_sample():
    """Made up, in the schema of LoCoMo's file and with its kinds of dirt."""
    tricycle = {"speaker": "Zoë", "dia_id": "D2:2", "text": "Mine has 3 wheels.", "blip_caption": "a red tricycle"}
    return {
        "sample_id": "conv-1",
        "conversation": {
            "session_10": [{"speaker": "Ivo", "dia_id": "D10:1", "text": "And now I also own a tent for the trip."}],
            "session_10_date_time": "1:00 pm on 5 May, 2021",
            "session_2": [{"speaker": "Ivo", "dia_id": "D2:1", "text": "I bought a kayak yesterday."}, tricycle],
            "session_2_date_time": "9:00 am on 2 March, 2021",
            "session_11_date_time": "never",
        },
        "qa": [
            {"question": "When did Ivo buy a kayak?", "answer": "1 March 2021", "evidence": ["D2:1"], "category": 2},
            {"question": "How many wheels?", "answer": 3, "evidence": ["D:2:02", "D9:9"], "category": 4},
            {"question": "What does Ivo own?", "answer": "kayak, tent", "evidence": ["D2:1; D10:1"], "category": 1},
            {"question": "What did Zoë buy?", "adversarial_answer": "a kayak", "evidence": ["D2:1"], "category": 5},
        ],
    }


def longmemeval_instance(name):
    return {
        "question_id": name,
        "question_type": "multi-session",
        "question": "How many hens do I keep?",
        "answer": 4.0,
        "question_date": "2023/06/01 (Thu)",
        "haystack_session_ids": ["a", "answer_b"],
        "haystack_dates": ["2023/05/01 (Mon)", "2023/05/09 (Tue)"],
        "haystack_sessions": [
            [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hi."}],
            [{"role": "user", "content": "I keep four hens.", "has_answer": True}],
        ],
        "answer_session_ids": ["answer_b"],
    }
