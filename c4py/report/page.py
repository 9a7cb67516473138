"""Render HTML pages that need no other file, and that of a campaign."""

import base64
import hashlib
import shlex
from collections import Counter
from collections.abc import Collection
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from c4py.campaign.store import judged
from c4py.filing.text import spans
from c4py.quantities import plural, show_count, show_duration
from c4py.report import tables
from c4py.report.campaign import Campaign
from c4py.report.drawings import Drawings
from c4py.report.highlight import runs
from c4py.report.plots import Plot, count_plot, rate_plot
from c4py.report.text import visible
from isolate.ranking.accuracy import places
from targets.compilers.redact import redact

_TEMPLATES = Path(__file__).with_name("templates")


def render(template: str, commands: Collection[str], **values: object) -> str:
    """The values of the environment variables that ``commands`` set are left out of the page."""

    def redacted(value: object) -> object:
        is_text = isinstance(value, str | Path | Exception) and not hasattr(value, "__html__")
        return redact(str(value), commands) if is_text else value

    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=redacted,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        digits="{:,}".format,
        short=show_count,
        duration=show_duration,
        plural=plural,
        quote=shlex.quote,
        runs=lambda text, file: runs(redact(text, commands), file),
        places=places,
        spans=spans,
    )
    page = environment.get_template(template).render(now=datetime.now(UTC), version=version("c4py"), **values)
    return visible(page)


def as_html(campaign: Campaign) -> str:
    history, findings = campaign.history, campaign.findings
    script = (_TEMPLATES / "page.js").read_text("utf-8")
    return render(
        "page.html.j2",
        campaign.commands,
        judged=judged(history.totals),
        campaign=campaign,
        history=history,
        findings=findings,
        kinds=Counter(card.record.kind.value for card in findings),
        affected=Counter(cc for card in findings for cc in dict.fromkeys(each.cc for each in card.compilers)),
        drawings=Drawings(),
        plots=_plots(campaign),
        set_aside=tables.set_aside(history),
        reasons=tables.reasons(history),
        architectures=sorted({each.target.architecture for each in campaign.tested}),
        compilers=tables.by_compiler(campaign),
        levels=tables.levels(campaign),
        fired=tables.fired(history),
        never_fired=tables.never_fired(history),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _plots(campaign: Campaign) -> list[Plot]:
    samples, after = campaign.history.samples, campaign.history.found_after
    if not samples or samples[-1].seconds <= 0:
        return []
    times = [after[card.record.id] for card in campaign.findings if card.record.id in after]
    return [
        rate_plot("Subjects a second", samples, lambda sample: sample.subjects),
        rate_plot("Iterations a second", samples, lambda sample: sample.iterations),
        count_plot("Findings", "finding", times, samples[-1].seconds),
    ]
