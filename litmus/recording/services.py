"""What a run needs while it records: the proxy, the stand-in and the worker threads."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol, TypeVar

from litmus.recording.options import Options
from litmus.recording.runs import Run
from litmus.wrapping.proxying import run_proxy
from litmus_adapters.errors import Cancelled
from litmus_conversation.clients import KNOWN
from litmus_conversation.traits import Traits
from litmus_format.errors import CannotWrite, LitmusError
from litmus_proxy.budget import Budget

if TYPE_CHECKING:
    from litmus_proxy.proxy import Proxy

T = TypeVar("T")

#: The address under which calls to the stand-in are recorded, whatever port it had.
STAND_IN_ORIGIN = "http://stand-in.invalid"
STAND_IN_KEY = "litmus-stand-in-key"


class Progress(Protocol):
    def working(self, text: str) -> None:
        """Something is under way."""

    def finished(self, text: str) -> None:
        """One planned cassette is done."""

    def remark(self, text: str) -> None:
        """Something that the user should know of the run as a whole."""


class Quiet:
    """A `Progress` that says nothing."""

    def working(self, text: str) -> None: ...

    def finished(self, text: str) -> None: ...

    def remark(self, text: str) -> None: ...


@dataclass
class Services:
    proxy: "Proxy"
    #: Where the stand-in listens, if it is in use.
    stand_in: str | None
    budget: Budget
    cancel: threading.Event = field(default_factory=threading.Event)

    def check(self) -> None:
        """Call before sealing: a failure that stopping the run caused is no result."""
        if self.cancel.is_set():
            raise Cancelled

    def each(
        self, work: Callable[[T], None], slots: Sequence[T], jobs: int, progress: Progress
    ) -> None:
        """Do `work` for each slot. An error or Ctrl-C stops the others before it goes on up."""

        def guarded(slot: T) -> None:
            try:
                if not (self.cancel.is_set() or self.budget.exhausted):
                    work(slot)
            except Cancelled:
                pass
            except BaseException:
                self.cancel.set()
                raise

        with ThreadPoolExecutor(jobs) as pool:
            try:
                futures = [pool.submit(guarded, slot) for slot in slots]
                wait(futures, return_when=FIRST_EXCEPTION)
            finally:
                self.cancel.set()
                self.proxy.hang_up()
        for future in futures:
            future.result()
        if spent := self.budget.exhausted:
            progress.remark(f"No further call was allowed: {spent}.")


@contextmanager
def start_services(
    options: Options,
    run: Run,
    clients: Iterable[Traits] = (),
    command_network: Mapping[str, str] | None = None,
) -> Iterator[Services]:
    """If the block fails, the run's manifest still lists what was finished.

    For a user's command, `command_network` is the environment under which that would go out.
    """
    try:
        with ExitStack() as stack:
            stand_in = None
            if options.stand_in:
                from litmus_proxy.loopback import serve
                from litmus_standin.model import StandIn
                from litmus_standin.server import application

                model = StandIn(options.stand_in, [*KNOWN.values(), *clients])
                stand_in = stack.enter_context(serve(application(model), limits=options.limits))
            proxying = run_proxy(command_network, early=True) if command_network else run_proxy()
            yield Services(stack.enter_context(proxying), stand_in, options.budget)
    except (LitmusError, KeyboardInterrupt) as error:
        with suppress(CannotWrite):
            run.close()
        error.add_note(f"What was finished is kept in {run.folder}.")
        raise
