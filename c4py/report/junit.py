"""Render a campaign as JUnit XML: a suite for each target, and a failed case for each finding."""

import shlex
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from c4py.quantities import plural
from c4py.report.campaign import Campaign, Tested
from c4py.report.card import Card
from c4py.report.text import excerpt, visible
from targets.compilers.redact import redact

_OWN_SUITE, _SUBJECTS = "c4py", "subjects"
_UNJUDGED = "no subject was judged"


def as_junit(campaign: Campaign, idle: Mapping[str, str]) -> str:
    """``idle`` are the targets that a session judged nothing of, each with its error if that is one."""
    judged_compilers = {each.target.cc for each in campaign.tested if each.judged}
    suites = []
    for each in campaign.tested:
        unjudged = each.target.cc not in judged_compilers and not each.mixed
        error = idle.get(each.target.name) or (_UNJUDGED if unjudged else "")
        suites.append(_suite(each.target.name, list(_cases(campaign, each, error)), _properties(each)))
    known = {each.target.name for each in campaign.tested}
    suites += [_suite(name, [_untested(error)], {}) for name, error in idle.items() if name not in known]
    silent = not judged_compilers and not any(suite.find("*/error") is not None for suite in suites)
    if own := list(_own_cases(campaign, silent)):
        suites.append(_suite(_OWN_SUITE, own, {}))
    root = Element("testsuites", name=_OWN_SUITE, time=f"{campaign.history.seconds:.3f}")
    root.extend(suites)
    root.attrib |= _tally(root)
    commands = campaign.commands.union(idle)
    for element in root.iter():
        for key in element.attrib.keys() & {"name", "classname", "message", "value"}:
            element.set(key, redact(element.attrib[key], commands))
    indent(root)
    return visible(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n')


def _cases(campaign: Campaign, tested: Tested, trouble: str) -> Iterator[Element]:
    counts = tested.counts
    if trouble or not tested.judged:
        yield _untested(trouble)
    else:
        case = _case(_SUBJECTS)
        said = f"{plural(counts['subjects'], 'subject')}: {counts['ok']:,} ok, {counts['unknown']:,} unknown"
        if shared := [card.record.id for card in campaign.findings_of(tested) if card not in tested.findings]:
            said += (
                f"\nIt also has these faults, which are listed under another compiler: {', '.join(shared)}"
            )
        SubElement(case, "system-out").text = said
        yield case
    for card in tested.findings:
        yield _case(card.record.id, "failure", card.title, _details(card), type=card.record.kind.value)
    for card in tested.suppressed:
        yield _case(card.record.id, "skipped", f"suppressed: {card.title}")


def _untested(trouble: str) -> Element:
    return _case(_SUBJECTS, "error" if trouble else "skipped", trouble or _UNJUDGED)


def _own_cases(campaign: Campaign, nothing_judged: bool) -> Iterator[Element]:
    for path, error in campaign.damaged.items():
        yield _case(path.name, "error", str(error))
    if campaign.store_trouble:
        yield _case("store", "error", campaign.store_trouble)
    if waiting := campaign.history.waiting:
        # A campaign that was killed before its first finding must not look clean.
        outcome = "skipped" if campaign.findings else "error"
        yield _case("triage", outcome, f"{plural(waiting, 'failure')} to triage; resume the campaign")
    if nothing_judged:
        yield _untested(_UNJUDGED)


def _details(card: Card) -> str:
    parts = [
        f"Command: {card.record.cc}\nCompiler: {card.target.version}\n"
        + "".join(f"Also in: {each.cc}\n" for each in card.record.affected)
        + f"Expected: {card.expected}\nSeen: {card.seen}",
        "\n".join(f"Forbidden: {row.state}" for row in card.states if row.forbidden),
        card.message,
        excerpt(card.record.text),
        f"c4py replay {shlex.quote(card.path)}",
    ]
    return redact("\n\n".join(filter(None, parts)), card.all_commands)


def _properties(tested: Tested) -> dict[str, str]:
    return {name: getattr(tested.target, name) for name in ("version", "architecture", "machine", "method")}


def _case(name: str, outcome: str = "", message: str = "", text: str = "", **more: str) -> Element:
    case = Element("testcase", name=name)
    if outcome:
        SubElement(case, outcome, more, message=message).text = text
    return case


def _suite(name: str, cases: list[Element], properties: Mapping[str, str]) -> Element:
    suite = Element("testsuite", name=name)
    if properties:
        SubElement(suite, "properties").extend(
            [Element("property", name=key, value=value) for key, value in properties.items()]
        )
    for case in cases:
        case.attrib |= {"classname": name, "time": "0"}
    suite.extend(cases)
    suite.attrib |= {**_tally(suite), "skipped": str(len(suite.findall("*/skipped")))}
    return suite


def _tally(parent: Element) -> dict[str, str]:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error"}
    return {name: str(len(parent.findall(f".//{tag}"))) for name, tag in tags.items()}
