"""The report as JUnit XML: a case for the evidence, for each path and for each probe."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from litmus_redaction.quotes import Quotes
from litmus_reports import labels, shown
from litmus_reports.evidence import unsoundness
from litmus_reports.posting import NOTICE, planted_in
from litmus_reports.text import inert
from litmus_verifier.findings import Audit, CassetteFinding, FieldFinding
from litmus_verifier.gauntlet.totals import arm_label

# An INCONCLUSIVE path is an error and not a skip: CI must not show it as green.
_OUTCOMES = {"FAIL": "failure", "INCONCLUSIVE": "error"}


def render(audit: Audit) -> str:
    audit = shown.marked(audit)
    suite = Element("testsuite", name="litmus")
    case = _case(suite, "evidence", "is sound")
    if not audit.ok:
        _outcome(case, "error", unsoundness(audit), audit.problems)
    for cassette in audit.cassettes:
        if cassette.verdict:
            _path(suite, cassette)
        _probes(suite, cassette)
    suite.set("tests", str(len(suite)))
    for outcome in ("failure", "error"):
        suite.set(f"{outcome}s", str(len(suite.findall(f"*/{outcome}"))))
    _guard(suite, audit)
    root = Element("testsuites", suite.attrib)
    root.append(suite)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'


def _guard(suite: Element, audit: Audit) -> None:
    quotes = Quotes(planted_in(audit))
    for change in (quotes.learn, quotes.redact):
        for element in suite.iterfind(".//*"):
            element.attrib = {name: change([text])[0] for name, text in element.items()}
            element.text = element.text and change([element.text])[0]
    footnote = shown.FOOTNOTE if shown.has_marks(audit) else ""
    SubElement(suite, "system-out").text = f"{NOTICE} {footnote}".strip()


def _path(suite: Element, path: CassetteFinding) -> None:
    fault = f", fault {path.fault}" if path.fault else ""
    name = f"{path.profile}, repetition {path.repetition}, {path.boundary}{fault} ({path.path})"
    case = _case(suite, _class_name(path), name)
    if outcome := _OUTCOMES.get(path.verdict or ""):
        details = [_detail(field) for field in path.fields if not field.exact]
        _outcome(case, outcome, path.reason or "", details)


def _detail(field: FieldFinding) -> str:
    if field.lost_at is None:
        return f"{field.name}: {field.expected!r} should be gone, and came back"
    return f"{field.name} ({field.lost_at}): expected {field.expected!r}, got {field.observed!r}"


def _probes(suite: Element, cassette: CassetteFinding) -> None:
    label = f"gauntlet {arm_label(cassette)}"
    if cassette.stand_in:
        label += ", stand-in"
    for probe in cassette.probes:
        case = _case(suite, label, f"{probe.id} ({cassette.path})")
        if not probe.scored:
            _outcome(case, "skipped", probe.fault or "", [])
        elif probe.fault:
            detail = f"expected {probe.expected!r}, got {probe.answer!r}"
            _outcome(case, "failure", probe.fault, [detail])


def _class_name(path: CassetteFinding) -> str:
    """CI keeps a test's history under this, so it has the adapter's name and not the client's."""
    client = " ".join(filter(None, [path.adapter, path.client_version]))
    return ", ".join([client, labels.model_label(path), *labels.setting_labels(path)])


def _case(suite: Element, group: str, name: str) -> Element:
    return SubElement(suite, "testcase", classname=inert(group), name=inert(name))


def _outcome(case: Element, kind: str, message: str, details: list[str]) -> None:
    SubElement(case, kind, message=inert(message)).text = inert("\n".join(details))
