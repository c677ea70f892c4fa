"""One client's releases side by side, and what its adapter set."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from litmus_conversation.versions import order
from litmus_reports import labels
from litmus_reports.document import Table
from litmus_reports.membership import distinct_paths
from litmus_verifier.findings import Audit, CassetteFinding
from litmus_verifier.pairs import subject_of


def version_tables(audit: Audit) -> Iterator[tuple[str, Table]]:
    """A title and a table for each set-up that was recorded with more than one release."""
    alike = defaultdict(list)
    for path in distinct_paths(audit):
        alike[replace(subject_of(path), client_version=None)].append(path)
    for subject, paths in alike.items():
        if len({path.client_version for path in paths} - {None}) > 1:
            yield f"By version: {labels.subject_label(subject)}", _table(paths)


def _table(paths: list[CassetteFinding]) -> Table:
    cells = defaultdict(list)
    for path in paths:
        cells[path.client_version or "unknown", _column(path)].append(path)
    versions = sorted(dict.fromkeys(version for version, _ in cells), key=order)
    columns = list(dict.fromkeys(column for _, column in cells))
    rows = []
    for version in versions:
        rows.append([version, *(_cell(cells[version, column]) for column in columns)])
    return Table(["version", *columns], rows)


def _column(path: CassetteFinding) -> str:
    if path.scenario and path.boundary != "none":
        return path.scenario
    return labels.boundary_label(path)


def _cell(paths: list[CassetteFinding]) -> str:
    return labels.verdict_counts(paths) or labels.NOT_RUN


def all_adapter_settings(audit: Audit) -> Iterator[str]:
    by_subject = defaultdict(list)
    for path in distinct_paths(audit):
        by_subject[subject_of(path)].append(path)
    for subject, paths in by_subject.items():
        for sentence in _adapter_settings(paths):
            yield f"{labels.subject_label(subject)}: {sentence}"


def _adapter_settings(paths: list[CassetteFinding]) -> Iterator[str]:
    """A sentence for each group of settings that litmus gave the client."""
    tests_with = defaultdict(list)
    for path in paths:
        for setting in path.adapter_settings:
            tests_with[setting].append(path.scenario or _column(path))
    by_scope = defaultdict(list)
    for setting, tests in tests_with.items():
        scope = ""
        if not all(setting in path.adapter_settings for path in paths):
            scope = f" for {'; '.join(dict.fromkeys(tests))}"
        by_scope[scope].append(setting)
    for scope, settings in by_scope.items():
        yield f"The adapter set {', '.join(settings)}{scope}."
