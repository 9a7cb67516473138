"""Pictures of the executions behind a finding."""

import base64
import time
from dataclasses import dataclass

from c4py.report.evidence import Evidence
from harness.programs.program import WholeProgram
from litmus.cat import load_model
from litmus.condition import one_of_states, sorted_states
from litmus.errors import EnvironmentFailure, InputError
from litmus.explain import as_svg, as_text, explain_test

#: Of CPU time, for one finding and for a page of hundreds.
_SECONDS_EACH, _SECONDS_IN_ALL = 2.0, 20.0


@dataclass(frozen=True)
class Drawing:
    """With no ``svg``, ``text`` says why there is none."""

    caption: str
    text: str
    svg: str = ""

    @property
    def address(self) -> str:
        """As an image, an SVG file from a stranger's folder can run no script and fetch nothing."""
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg.encode(errors="replace")).decode()


class Drawings:
    def __init__(self) -> None:
        self._left = _SECONDS_IN_ALL

    def of(self, evidence: Evidence) -> list[Drawing]:
        saved = [
            Drawing(
                f"The compiled code's execution ({name})", evidence.files.get(f"{name[:-4]}.txt", ""), svg
            )
            for name, svg in evidence.files.items()
            if name.endswith(".svg")
        ]
        finding = evidence.finding
        has_state = finding.seen.forbidden and not isinstance(finding.case.test, WholeProgram)
        return [self._forbidden(evidence), *saved] if has_state else saved

    def _forbidden(self, evidence: Evidence) -> Drawing:
        caption, finding, started = "Why the model forbids it", evidence.finding, time.thread_time()
        if self._left <= 0:
            return Drawing(caption, "The time for drawing was spent. c4py explain draws it from test.litmus.")
        test = finding.case.test
        wanted = one_of_states(test.variables, sorted_states(finding.seen.forbidden)[:1])
        try:
            found, picture = explain_test(test, test.text, load_model(finding.model), wanted, _SECONDS_EACH)
        except (EnvironmentFailure, InputError) as error:
            return Drawing(caption, f"It cannot be drawn here: {error}")
        finally:
            self._left -= time.thread_time() - started
        if not found.witness:
            return Drawing(caption, f"{picture.title}. {' '.join(picture.notes)}")
        return Drawing(caption, as_text(picture), as_svg(picture))
