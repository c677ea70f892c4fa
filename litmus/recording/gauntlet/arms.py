"""Recording the gauntlet: one cassette for each arm on each history."""

import dataclasses
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec.structs import replace

from litmus.recording.continuity.client import disposable_folders
from litmus.recording.gauntlet import clients
from litmus.recording.gauntlet.plan import Gauntlet, Job, spelled
from litmus.recording.gauntlet.recipe import Recipe, judge_a_client, play
from litmus.recording.gauntlet.resume import EarlierAttempts, earlier_attempts
from litmus.recording.interrupted import Interrupted, comparable
from litmus.recording.options import Options, base_setup
from litmus.recording.services import STAND_IN_ORIGIN, Progress, Services, start_services
from litmus_adapters.memory import parameters
from litmus_adapters.memory.caller import Caller, Provider, Watch
from litmus_adapters.memory.chat import ChatModel
from litmus_adapters.memory.finished import FinishedCalls
from litmus_format.errors import Refused
from litmus_format.events import Slot
from litmus_format.recorder import Recorder
from litmus_proxy.route import Route, parse_base_url
from litmus_proxy.tap import Tap
from litmus_reports.gauntlet.run import brief_result
from litmus_suites.gauntlet.dataset import Dataset
from litmus_suites.gauntlet.grading import AnswerAction
from litmus_suites.gauntlet.selection import Selection
from litmus_verifier.findings import Audit
from litmus_verifier.gauntlet.dataset_files import History

#: A run of several cassettes is long if their histories have more characters than this.
_LONG_RUN = 300_000


def record_arms(
    gauntlet: Gauntlet, options: Options, progress: Progress, resuming: Interrupted | None = None
) -> tuple[Path, Audit]:
    recording = _Recording(gauntlet, options, progress, resuming)
    slots = options.to_record(list(gauntlet.plan), resuming)
    size = sum(gauntlet.plan[slot].history.characters for slot in slots)
    with start_services(options, recording.run) as services:
        # A shorter run needs no check of its own: its first call stops it just as soon.
        is_long = len(slots) > 1 and size > _LONG_RUN
        if options.allow_live and is_long and not gauntlet.is_all_clients:
            recording.check(services)
        services.each(lambda slot: recording.record(slot, services), slots, options.jobs, progress)
    return recording.run.folder, recording.run.finish()


class _Recording:
    def __init__(
        self, gauntlet: Gauntlet, options: Options, progress: Progress, resuming: Interrupted | None
    ) -> None:
        self._gauntlet = gauntlet
        self._limits = options.limits
        self._progress = progress
        self._timeout = options.timeout
        self._provider = _provider(options, gauntlet)
        self._subjects = clients.subjects_of(gauntlet, options, progress)
        self._judges_provider = _judges_provider(options, gauntlet)
        self._model = options.model or "stand-in"
        self._setup = replace(base_setup(), model=self._model, base_url=self._provider.base_url)
        #: What the run has learnt of its models' parameters so far.
        self._adaptations: parameters.Adaptations = {}
        digests = "".join(map(_digest, gauntlet.histories))
        self._recipe = Recipe(
            arms=tuple(arm.choice.spec for arm in gauntlet.planned_arms),
            arm="",
            settings=replace(gauntlet.settings, czip_source=None),
            judge_model=gauntlet.judge_model,
            judge_base_url=gauntlet.judge_base_url,
            adaptations={},
            datasets_digest=sha256(digests.encode()).hexdigest(),
        )
        self._earlier: dict[Slot, EarlierAttempts] = {}
        setups = {arm.label: self._setup for arm in gauntlet.planned_arms}
        setups |= {label: subject.setup() for label, subject in self._subjects.items()}
        if resuming:
            self._earlier = earlier_attempts(
                resuming, gauntlet, setups, self._recipe.datasets_digest
            )
        shared = [comparable(self._setup), self._recipe]
        for arm in gauntlet.planned_arms:
            if subject := self._subjects.get(arm.label):
                shared.append(comparable(subject.setup()) | {"window": gauntlet.window(arm)})
        self.run = options.start_run(list(gauntlet.plan), resuming, conditions=shared)

    def check(self, services: Services) -> None:
        """Send each model one line. That is no evidence of any arm, so it is not kept."""
        self._progress.working("checking the key and the model")
        watch = Watch(services.cancel, on_wait=lambda text: self._progress.remark(f"{text}."))
        judge = self._gauntlet.judge_base_url, self._gauntlet.judge_model or self._model
        with tempfile.TemporaryDirectory(prefix="litmus-") as scratch:
            path, slot = Path(scratch, "check"), Slot(1, "command")
            with closing(Recorder(path, slot, "live", limits=self._limits)) as recorder:
                for url, model in dict.fromkeys([(None, self._model), judge]):
                    with self._calling(services, recorder, watch, {}, None, url) as caller:
                        ChatModel(caller, model, self._gauntlet.settings).check()
                    self._learn(caller.adaptations)

    def record(self, slot: Slot, services: Services) -> None:
        job, progress = self._gauntlet.plan[slot], self._progress
        choice, dataset = job.arm.choice, job.history.load()
        earlier = self._earlier.pop(slot, EarlierAttempts())
        known = dict(self._adaptations) if earlier.adaptations is None else earlier.adaptations
        recipe = replace(self._recipe, arm=choice.spec, adaptations=known)
        watch = Watch(
            services.cancel,
            on_call=lambda calls: progress.working(f"{job}: call {calls}"),
            on_wait=lambda text: progress.remark(f"{job}: {text}."),
        )
        with self.run.attempt(slot) as recorder:
            for provider in (self._provider, self._judges_provider):
                recorder.credentials.learn(provider.api_key or "")
            if not (subject := self._subjects.get(job.arm.label)):
                recorder.note("setup", self._setup)
            base_url = (subject and subject.base_url) or self._provider.base_url
            conditions = self._gauntlet.conditions(job.arm, base_url)
            if dataset.seed is not None:
                conditions["generated"] = "yes" if job.history.is_generated else "no"
            recorder.note("conditions", conditions)
            recorder.note("recipe", recipe)
            if (selection := job.history.selection) != Selection():
                recorder.note("selection", selection)
            recorder.note("dataset", dataset)
            dataset = selection.apply(dataset, str(job))
            calling = partial(self._calling, services, recorder, watch, known, earlier.calls)
            if subject:
                replies = self._drive(job, dataset, recorder, services)
                adaptations = judge_a_client(recipe, dataset, replies, calling, recorder.mark)
            else:
                adaptations = play(recipe, choice, dataset, self._model, calling, recorder.mark)
            services.check()
            self._learn(adaptations)
            if adaptations:
                recorder.note("adapted", self._adapted(adaptations))
            totals = self.run.seal(recorder).totals
        assert totals
        progress.finished(f"{brief_result(totals)} {job}")

    def _drive(
        self, job: Job, dataset: Dataset, recorder: Recorder, services: Services
    ) -> dict[int, AnswerAction]:
        subject, window = self._subjects[job.arm.label], self._gauntlet.window(job.arm)
        route = Route(subject.base_url, divert=services.stand_in)
        tap = Tap(recorder, budget=services.budget)
        self._progress.working(str(job))
        with disposable_folders(subject) as folders, services.proxy.listen(route, tap) as at:
            return clients.drive_arm(
                subject, dataset, window, folders, at, recorder, self._timeout, services.cancel
            )

    @contextmanager
    def _calling(
        self,
        services: Services,
        recorder: Recorder,
        watch: Watch,
        known: parameters.Adaptations,
        finished: FinishedCalls | None,
        judge_base_url: str | None,
    ) -> Iterator[Caller]:
        """Each endpoint has a listener and a caller of its own, so no key reaches the other."""
        provider = self._judges_provider if judge_base_url else self._provider
        route = Route(provider.base_url, divert=services.stand_in)
        with (
            services.proxy.listen(route, Tap(recorder, budget=services.budget)) as at,
            closing(Caller(provider, at.base_url, recorder, watch, known, finished)) as caller,
        ):
            yield caller

    def _learn(self, adaptations: parameters.Adaptations) -> None:
        for model, changes in adaptations.items():
            known = self._adaptations.get(model, ())
            if new := tuple(change for change in changes if change not in known):
                self._adaptations[model] = known + new
                said = parameters.describe({model: new}, self._provider.reasoning_tokens)
                self._progress.remark(f"Adapted to the model: {said}.")

    def _adapted(self, adaptations: parameters.Adaptations) -> dict[str, str]:
        """The conditions that turned out otherwise than planned."""
        conditions = {"adapted": parameters.describe(adaptations, self._provider.reasoning_tokens)}
        if "temperature" in adaptations.get(self._model, ()):
            conditions["settings"] = spelled(self._gauntlet.settings, temperature="default")
        return conditions


def _digest(history: History) -> str:
    """Of what is asked of a history."""
    if history.selection == Selection():
        return history.digest
    return history.digest + msgspec.json.encode(history.selection).decode()


def _provider(options: Options, gauntlet: Gauntlet) -> Provider:
    has_a_judge = gauntlet.judge_model and not gauntlet.judge_base_url
    is_called = has_a_judge or not gauntlet.is_all_clients  # a client calls its own
    if options.allow_live and is_called and not (options.base_url and options.model):
        raise Refused("A live gauntlet needs --base-url (OpenAI-compatible) and --model.")
    return Provider(
        (options.base_url or f"{STAND_IN_ORIGIN}/v1").rstrip("/"),
        options.api_key("LITMUS_API_KEY", "CZCG_API_KEY") if options.allow_live else None,
        options.timeout,
        gauntlet.settings.reasoning_tokens,
    )


def _judges_provider(options: Options, gauntlet: Gauntlet) -> Provider:
    """At an endpoint of its own, the judge never gets the model's key."""
    url, variable = gauntlet.judge_base_url, gauntlet.judge_api_key_env
    if url is None:
        if variable:
            raise Refused("--judge-api-key-env is the key of a --judge-base-url. Give that too.")
        return _provider(options, gauntlet)
    if not (gauntlet.judge_model and options.allow_live):
        raise Refused("--judge-base-url goes with --judge-model and --allow-live.")
    try:
        parse_base_url(url)
        key = dataclasses.replace(options, api_key_env=variable).api_key("LITMUS_JUDGE_API_KEY")
    except Refused as error:  # it names the model's flags
        raise Refused(str(error).replace("--", "--judge-")) from None
    return Provider(url.rstrip("/"), key, options.timeout, gauntlet.settings.reasoning_tokens)
