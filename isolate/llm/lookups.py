"""Answer the model's requests. Its words only ever choose among names that we already have."""

from functools import cached_property

from isolate.failure import Failure
from isolate.llm.answers import Lookup
from isolate.llm.dossier import source_of
from isolate.llm.dumps import find_pass, pass_dumps
from isolate.llm.excerpts import around_marks, clip
from isolate.llm.orderings import name_of, resolve
from isolate.llm.sources import read_source
from isolate.llm.summaries import Summaries
from isolate.ranking.results import Isolation, Suspect
from isolate.settings import Level

_BYTES = 12_000
_CHOICES = 40


class Lookups:
    def __init__(self, isolation: Isolation, failure: Failure, root: str, summaries: Summaries) -> None:
        self._failure, self._root, self._summaries = failure, root, summaries
        self._profile = profile = isolation.profile
        ran = [Suspect(each.file, each.name, 0) for each in (profile.functions if profile else ())]
        self._functions = {name_of(each): each for each in (*isolation.ranking(Level.FUNCTION), *ran)}
        self._files = dict.fromkeys(each.file for each in (*isolation.ranking(Level.FILE), *ran))
        self.served: list[str] = []

    def serve(self, request: Lookup) -> tuple[str, str]:
        """A title, and the text or else what could be asked for."""
        ways = {"source": self._source, "dump": self._dump, "summary": self._summary}
        name, text = ways[request.kind](request.name)
        if not name:
            return f"No such {request.kind}", clip(text, _BYTES)
        self.served.append(f"the {request.kind} of {name}")
        return f"The {request.kind} of {name}", clip(text, _BYTES)

    def _source(self, text: str) -> tuple[str, str]:
        found = resolve(text, self._functions)
        if len(found) != 1:
            files = resolve(text.partition(":")[0], self._files)
            found = found or [name for name, each in self._functions.items() if each.file in files]
            return "", "Name one function that ran. " + ", ".join(found[:_CHOICES])
        suspect = self._functions[found[0]]
        source = source_of(suspect, self._profile, read_source(self._root, suspect.file))
        source = around_marks(source, _BYTES)
        return (found[0], source) if source else ("", f"The source of {found[0]} is not at hand.")

    def _summary(self, text: str) -> tuple[str, str]:
        found = resolve(text.partition(":")[0], self._files)
        summary = self._summaries.of(found[0]) if len(found) == 1 else ""
        return (
            (found[0], summary) if summary else ("", "Name one file that ran, and whose source is at hand.")
        )

    @cached_property
    def _dumps(self) -> dict[str, str]:
        return pass_dumps(self._failure)

    def _dump(self, text: str) -> tuple[str, str]:
        if name := find_pass(text, list(self._dumps)):
            return name, self._dumps[name] or "It is empty."
        return "", f"The passes are: {', '.join(self._dumps)}" if self._dumps else "This compiler gives none."
