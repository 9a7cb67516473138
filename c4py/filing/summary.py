"""The first screen of a report, which ``report.md`` and the HTML page both show."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial

from litmus.records import convert, parse_record
from targets.compilers.redact import redact

FILE = "summary.json"
VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Summary:
    """Its sentences are Markdown with nothing but code spans. What was not measured is empty."""

    version: int = VERSION
    title: str
    source_file: str
    source: str
    commands: tuple[str, ...]
    caption: str = ""  # of the listing
    listing: str = ""  # the wrong instructions, or the compiler's messages
    facts: dict[str, str] = field(default_factory=dict)  # by their heading
    files: dict[str, str] = field(default_factory=dict)  # what each is for
    missing: tuple[str, ...] = ()  # why the folder lacks a file
    link: str = ""

    @property
    def text(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"

    def redacted(self, commands: Sequence[str]) -> "Summary":
        """With no value of a variable that the commands set."""
        hide = partial(redact, commands=commands)
        return replace(
            self,
            title=hide(self.title),
            source=hide(self.source),
            commands=tuple(map(hide, self.commands)),
            listing=hide(self.listing),
            facts={heading: hide(sentence) for heading, sentence in self.facts.items()},
            files={name: hide(sentence) for name, sentence in self.files.items()},
        )


def read_summary(text: str, file: str) -> Summary:
    return convert(Summary, parse_record(text, "summary", VERSION, file), "summary", file)
