"""A third party's client and arm, written against the public API alone."""

import json

import litmus


class Toy(litmus.Client):
    command = "toy"
    package = "toy"
    default_model = "toy-1"
    default_base_url = "https://models.test/v1"
    key_variable = "TOY_KEY"
    traits = litmus.Traits(
        summary_markers=("Summarise it all",),
        compacted=litmus.Selector({"event": "compacted"}),
        failed=(litmus.Selector({"event": "failed"}),),
        answer=litmus.Selector({"event": "done"}, "text"),
        session=litmus.Selector({"event": "done"}, "session"),
    )

    def start(self):
        launch = self.launch
        quirks = json.dumps(dict(launch.config))
        self.spawn([launch.base_url, quirks], {"TOY_KEY": launch.api_key})

    def say(self, text, *, tools):
        self._ask({"say": text, "tools": tools})

    def compact(self):
        self._ask({"compact": True})

    def _ask(self, message):
        self.child.send(message)
        ended = self.wait(lambda m: m.get("event") in ("done", "failed"), "the turn")
        if ended["event"] == "failed":
            raise litmus.TurnFailed(ended["text"])


class Notebook(litmus.Arm):
    """Cheats: it makes up a note that the model never wrote."""

    def recall(self, question):
        lines = [f"[{n}] {m.content}" for n, m in enumerate(self.history) if "TASK-" not in m.content]
        return "<note>\n{}\n</note>".format("\n".join(lines))
