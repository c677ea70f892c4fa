"""Reading a scenario's file. A bad one is refused with the step or key at fault, and a fix."""

import re
import tomllib
from collections.abc import Collection
from difflib import get_close_matches
from typing import Any, NoReturn, get_args

import msgspec

from litmus_suites.actions import Fault
from litmus_suites.continuity.profile import NAME, UNFIT_IN_A_VALUE
from litmus_suites.errors import SuiteError
from litmus_suites.scenarios import skeleton
from litmus_suites.scenarios.pictures import LONGEST_TEXT
from litmus_suites.scenarios.scenario import BLANK, KINDS, PADDING, RELATIVE_PATH, Scenario, Step

_WRITABLE = [do for do, kind in KINDS.items() if not kind.of_a_profile]
_WITH_TOOLS = [do for do, kind in KINDS.items() if kind.instruction]
_SKILL_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_UNFIT_NAME = re.compile(r'[`"\\{}=\x00-\x1f]|^\s|\s$|^$')
#: Other braces, such as those of JSON, are text.
_MEANT_AS_A_BLANK = re.compile(r" ?[\w-]+( [\w-]+)*(: ?\S*)? ?")
_TOML_LINE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)")
_END_WITH_ASK = 'End with one step that has do = "ask".'
_LONGEST_NAME = 64
_MOST_PADDING = 1_000_000
_MOST = {"tokens": 2_000_000, "turns": 1_000}
_EXAMPLES = {
    "text": '"We deploy to {region}."',
    "file": '"notes.txt"',
    "folder": '"src"',
    "name": '"release-steps"',
    "tokens": "20000",
    "turns": "1",
    "how": '"manual"',
    "fault": '"empty"',
    "image": "true",
    "absent": '["region"]',
    "history": '[{kind = "user", size = 80, facts = [[1, 0]]}]',
}


def parse_scenario(text: str, source: str) -> Scenario:
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        found = _TOML_LINE.search(str(error))
        line = found[1] if found and found[1] else len(text.splitlines())
        cause = _TOML_LINE.sub("", str(error))
        hint = 'Strings, and names that are not in Latin letters, go in quotes: "名前" = "…".'
        raise SuiteError(f"{source} line {line} is not TOML: {cause}. {hint}") from None
    return scenario_from(document, source)


def scenario_from(document: dict[str, Any], source: str) -> Scenario:
    return _Parser(source).scenario(document)


def _choices(given: object, known: Collection[str]) -> str:
    near = get_close_matches(str(given), list(known), n=1, cutoff=0.6)
    guess = f"Did you mean {near[0]}? " if near else ""
    return f"{guess}Choose from: {', '.join(known)}."


def _is_list_of_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


class _Parser:
    def __init__(self, source: str) -> None:
        self._source = source
        self._facts: dict[str, str] = {}
        self._stated: set[str] = set()

    def refuse(self, flaw: str, fix: str) -> NoReturn:
        raise SuiteError(f"{self._source}: {flaw}. {fix}")

    def scenario(self, document: dict[str, Any]) -> Scenario:
        self._check_heading(document)
        self._facts = self._read_facts(document.get("facts"))
        tables = document.get("steps")
        if not (isinstance(tables, list) and tables and all(type(t) is dict for t in tables)):
            fix = 'Begin each with [[steps]], and end with one that has do = "ask".'
            self.refuse("there are no steps", fix)
        steps = tuple(self._read_step(index, table) for index, table in enumerate(tables))
        self._check_order(steps)
        for name in self._facts:
            if name not in self._stated:
                fix = f"Put {{{name}}} in a step's text, or take the fact out."
                self.refuse(f"no step gives the fact {name}", fix)
        description, reports = document.get("description", ""), document.get("reports", ())
        return Scenario(document["name"], self._facts, steps, description, tuple(reports))

    def _check_heading(self, document: dict[str, Any]) -> None:
        if "fields" in document or "turns" in document:
            self.refuse("this is a profile, not a scenario", "Give it with --profile.")
        for key in document:
            if key not in Scenario.__struct_fields__:
                fix = _choices(key, Scenario.__struct_fields__)
                self.refuse(f"there is no key {key}", fix)
        name = document.get("name")
        if not (isinstance(name, str) and NAME.fullmatch(name)):
            flaw = "a scenario needs a name of lower-case letters, digits and hyphens"
            self.refuse(flaw, 'Begin with a line such as name = "my-scenario".')
        if not isinstance(document.get("description", ""), str):
            self.refuse("description is not a string", "Put it in quotes.")
        if not _is_list_of_strings(document.get("reports", [])):
            self.refuse("reports is not a list of strings", 'Write ["…", "…"].')

    def _read_facts(self, facts: object) -> dict[str, str]:
        if not (isinstance(facts, dict) and facts):
            fix = 'Add a table [facts], with a line such as region = "eu-{token}".'
            self.refuse("there are no facts", fix)
        for name, value in facts.items():
            if _UNFIT_NAME.search(name) or len(name) > _LONGEST_NAME or PADDING.fullmatch(name):
                fix = "Give it up to 64 characters, with no quote, backtick, backslash, brace or =."
                self.refuse(f"a fact cannot be called {name!r}", fix)
            if not isinstance(value, str):
                fix = 'Write a value such as "eu-{token}", and put a name with a dot in quotes too.'
                self.refuse(f"the fact {name} is not a string", fix)
            if "{token}" not in value:
                fix = f'Write a value such as "{value}-{{token}}".'
                flaw = f"the fact {name} has no {{token}}, so a model could guess it"
                self.refuse(flaw, fix)
            if UNFIT_IN_A_VALUE.search(value):
                flaw = (
                    f"the fact {name} has a quote, backtick, backslash, line break or outer space"
                )
                self.refuse(flaw, "Take it out: a client may write those differently.")
        return facts

    def _read_step(self, index: int, table: dict[str, Any]) -> Step:
        do, where = table.get("do"), f"step {index + 1}"
        if not isinstance(do, str) or do not in _WRITABLE:
            flaw = f"{where} has no `do`" if do is None else f"{where} cannot do {do!r}"
            self.refuse(flaw, _choices(do, _WRITABLE))
        kind = KINDS[do]
        keys = kind.required + kind.optional
        for key, value in table.items():
            if key not in ("do", *keys):
                fix = _choices(key, keys) if keys else "Take it out."
                self.refuse(f"{where} ({do}) takes no key {key}", fix)
            if key != "do" and (wrong := self._flaw_in(do, key, value)):
                flaw, fix = wrong
                self.refuse(f"{where} ({do}): {key} {flaw}", fix)
        for key in kind.required:
            if key not in table:
                fix = f"Add a line such as {key} = {_EXAMPLES[key]}."
                self.refuse(f"{where} ({do}) has no {key}", fix)
        self._read_blanks(index, table.get("text", ""))
        if table.get("image") and not self._can_be_drawn(table["text"]):
            flaw = f"{where} is an image, and its text or facts cannot be drawn"
            self.refuse(flaw, f"Give up to {LONGEST_TEXT:,} ASCII characters, with no padding.")
        default = {"how": kind.hows[0]} if kind.hows else {}
        return msgspec.convert(default | table, Step)

    def _can_be_drawn(self, text: str) -> bool:
        whole = text + "".join(self._facts.get(blank, "") for blank in BLANK.findall(text))
        return whole.isascii() and len(whole) <= LONGEST_TEXT and "{padding" not in text

    def _flaw_in(self, do: str, key: str, value: Any) -> tuple[str, str] | None:
        """What is wrong with a step's key, and how to fix it."""
        example = f"Write a line such as {key} = {_EXAMPLES[key]}."
        if key in _MOST:
            fits = type(value) is int and 1 <= value <= _MOST[key]
            return None if fits else (f"is not a whole number from 1 to {_MOST[key]:,}", example)
        if key == "history":
            return self._flaw_in_history(value, example)
        if key == "image":
            return None if isinstance(value, bool) else ("is not true or false", example)
        if key == "absent":
            if not _is_list_of_strings(value):
                return "is not a list of facts", example
            unknown = [name for name in value if name not in self._facts]
            if unknown:
                return f"names no fact {unknown[0]}", _choices(unknown[0], self._facts)
            return None
        if not (isinstance(value, str) and value.strip()):
            return "is not a string, or is empty", example
        if key in ("how", "fault"):
            known = KINDS[do].hows if key == "how" else get_args(Fault)
            return None if value in known else (f"cannot be {value!r}", _choices(value, known))
        if key in ("file", "folder") and not RELATIVE_PATH.fullmatch(value):
            return "is not a plain path inside the workspace, with no space or leading dot", example
        if key == "name" and not _SKILL_NAME.fullmatch(value):
            return "takes lower-case letters, digits and hyphens", example
        return None

    def _flaw_in_history(self, value: object, example: str) -> tuple[str, str] | None:
        try:
            history = msgspec.convert(value, skeleton.Skeleton)
            skeleton.check(history)
        except (msgspec.ValidationError, SuiteError) as error:
            return f"is not a skeleton ({error})", example
        for name in skeleton.names_in(history):
            if self._facts.get(name) != "{token}":
                return f"plants the fact {name}", f'Put {name} = "{{token}}" under [facts].'
            self._stated.add(name)
        return None

    def _read_blanks(self, index: int, text: str) -> None:
        for blank in BLANK.findall(text):
            if blank in self._facts:
                self._stated.add(blank)
            elif padding := PADDING.fullmatch(blank):
                if int(padding[1] or 0) > _MOST_PADDING:
                    flaw = f"step {index + 1} has {{{blank}}}, which is too long"
                    self.refuse(flaw, f"Give at most {_MOST_PADDING}.")
            elif _MEANT_AS_A_BLANK.fullmatch(blank):
                fix = _choices(blank, [*self._facts, "padding:4000"])
                self.refuse(f"step {index + 1} has {{{blank}}}, which is not a fact", fix)

    def _check_order(self, steps: tuple[Step, ...]) -> None:
        turns = 0
        skills: set[str] = set()
        for index, step in enumerate(steps):
            where = f"step {index + 1} ({step.do})"
            following = steps[index + 1].do if steps[index + 1 :] else None
            if step.do == "ask" and following:
                self.refuse(f"{where} is not the last", _END_WITH_ASK)
            if step.do != "ask" and not following:
                self.refuse(f"{where} is the last", _END_WITH_ASK)
            if step.do == "load" and index:
                self.refuse(f"{where} is not the first", "A history comes before any other step.")
            if step.kind.is_crossing and not turns and step.how != "mid-turn":
                self.refuse(f"{where} comes before any turn", "Put a `say` before it.")
            if step.how == "mid-turn" and following not in _WITH_TOOLS:
                fix = f"Follow it with one of: {', '.join(_WITH_TOOLS)}."
                self.refuse(f"{where} is mid-turn, and the next step calls no tool", fix)
            if step.turns > turns:
                self.refuse(f"{where} goes back past the first turn", f"Give at most {turns}.")
            if step.do == "skill" and step.name in skills:
                self.refuse(f"{where} has the name of an earlier skill", "Rename one.")
            skills.add(step.name)
            if step.do == "revert":
                turns -= step.turns
            elif not step.kind.is_crossing:
                turns += 1
