"""The user's messages: each with its pastes folded, the turn before it, and a rank.

Wording only ranks. It cannot show what mattered, so no message is left out for it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from litmus_conversation.dialects.neutral import Message
from litmus_conversation.habits import Habits
from litmus_conversation.quoting import argument_texts
from litmus_conversation.threads import Entry, Thread
from litmus_explain.authorship import Spoken, users_words, visible
from litmus_explain.pastes import fold
from litmus_explain.words import clauses_of, is_english, split_sentences, tokens_of

_LONGEST_CONTEXT = 400
_LONGEST_QUESTION = 160
_LONGEST_REPLY = 40
_ASSENT = re.compile(
    r"(?:(?:y|yes|yeah|yep|yup|ok|okay|sure|please|thanks|thank you|great|good|nice|perfect|lgtm"
    r"|hi|hello|(?:looks|sounds) good|go|go on|go ahead|go for it|do it"
    r"|continue|proceed|carry on) ?)*"
)
#: Opens as an answer does, or points back at something.
_ANSWERS = re.compile(r"(?i)\W*(?:yes|yeah|yep|no|nope|both|neither|option|[b-d\d]|a(?!\s))\b")
_CHOICE = re.compile(r"(?<![\w.#/-])(?:[1-9B-D]|A(?! [a-z]{3}))(?![\w/-]|\.\d)")
#: Wording that is commoner in what lasts than in what is for the moment, and wording that is less.
_STRONG = re.compile(
    r"(?i)\b(?:no|not|never|dont|always|only|must|should|instead|rather|prefer\w*|keep|avoid"
    r"|make sure|from now on|remember|(?:in|never) mind|i want|i['\u2019]d like|i would)\b"
    r"|n['\u2019]t\b"
)
_WEAK = re.compile(
    r"(?i)\b(?:use|want|need|think|let['\u2019]?s|but|actually|all|every|each|default|before)\b"
)


@dataclass(eq=False)
class UserMessage:
    entry: Entry
    #: With each paste folded to a line.
    text: str
    #: What was typed: the stretches between the pastes.
    typed: list[str]
    #: The agent's turn before it, and the question there that it answers.
    context: str | None
    question: str | None

    @cached_property
    def sentences(self) -> list[str]:
        sentences = [sentence for text in self.typed for sentence in split_sentences(text)]
        return [sentence for sentence in sentences if any(map(str.isalnum, sentence))]

    @cached_property
    def clauses(self) -> list[list[list[str]]]:
        """Of each stretch that was typed."""
        return list(map(clauses_of, self.typed))

    @cached_property
    def is_english(self) -> bool | None:
        return is_english("\n".join(self.typed))

    @cached_property
    def is_assent(self) -> bool:
        is_short = 0 < len(self.text) <= _LONGEST_REPLY
        return is_short and bool(_ASSENT.fullmatch(" ".join(tokens_of(self.text))))

    @property
    def only_introduces_a_paste(self) -> bool:
        words = " ".join(self.typed)
        return self.typed != [self.text] and len(words) <= _LONGEST_REPLY and not instructs(words)

    @cached_property
    def weight(self) -> float:
        """Below 0 for a message that only asks or pastes, and 2 or more for an instruction."""
        statements = " ".join(each for each in self.sentences if not _is_a_question(each))
        if not statements:
            return -1 + min(len(_STRONG.findall(self.text)), 1) / 2 if self.typed else -2
        weight = 2 * instructs(statements) + bool(_WEAK.search(statements))
        weight -= _is_a_question(self.sentences[-1]) + (self.typed != [self.text])
        return weight + min(len(statements), 100) / 101


def instructs(text: str) -> bool:
    return not _is_a_question(text) and bool(_STRONG.search(text))


def messages_in(thread: Thread, clients: Sequence[Habits]) -> list[UserMessage]:
    spoken = users_words(thread, clients)
    messages = []
    before: Message | None = None
    for entry in thread.entries:
        if entry in spoken:
            messages.append(_message(entry, spoken[entry], before))
            before = None
        elif entry.message.role == "assistant" and entry.message.kind == "text":
            before = entry.message
    return messages


def _message(entry: Entry, spoken: Spoken, before: Message | None) -> UserMessage:
    text, typed = fold(spoken.text)
    context, question = spoken.question, spoken.question
    if before and before.call and not question:
        first_argument = next(iter(argument_texts(before.call.arguments)), "")
        context = _start(f"{before.call.name}: {first_argument}")
        question = context if entry.message.role == "tool" else None
    elif before and not question:
        turn = before.text.strip()
        context = _end(turn)
        question = _question_answered(text, turn)
    return UserMessage(
        entry, text, typed, context and visible(context), question and visible(question)
    )


def _question_answered(reply: str, turn: str) -> str | None:
    """The turn's last question, with the option that the reply picks."""
    last = split_sentences(turn[-_LONGEST_CONTEXT:])
    questions = [sentence for sentence in last if _is_a_question(sentence)]
    if not questions:
        return None
    asked = _start(questions[-1])
    if choice := _CHOICE.search(reply[:_LONGEST_REPLY]):
        options = re.findall(rf"(?m)^[ *#|(-]*((?:Option )?{choice[0]} ?[.):*|-].+)", turn)
        if options:
            return f"{asked} {_start(options[-1])}"
    is_short = len(reply) <= _LONGEST_REPLY and not _is_a_question(reply)
    return asked if is_short or _ANSWERS.match(reply) else None


def _is_a_question(sentence: str) -> bool:
    return bool(re.search(r"[?\uff1f]\W{0,8}\Z", sentence[-9:]))


def _end(turn: str) -> str:
    if len(turn) <= _LONGEST_CONTEXT:
        return turn
    end = turn[-_LONGEST_CONTEXT:]
    return "… " + end.partition("\n" if "\n" in end else " ")[2].strip()


def _start(text: str) -> str:
    line = " ".join(text[: 4 * _LONGEST_QUESTION].replace("**", "").split())
    return line if len(line) <= _LONGEST_QUESTION else f"{line[:_LONGEST_QUESTION]}…"
