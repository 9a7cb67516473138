"""The C and C++ libraries, by what their routines do. Those of ``targets.code.library`` stand behind them."""

import re
from functools import partial

from targets.code.strings import string_routines
from targets.isa.base import Meaning
from targets.isa.decoding import refusal
from targets.stepping.library.calls import Routine, run_routine
from targets.stepping.library.checks import CHECKS
from targets.stepping.library.conditions import CONDITIONS
from targets.stepping.library.locks import LOCKS
from targets.stepping.library.output import OUTPUT
from targets.stepping.library.text import TEXT
from targets.stepping.library.threads import THREADS

_THROWS = re.compile(r"__cxa_(allocate_exception|(re)?throw)\w*|_Z\w+\d__throw_\w+")
# Only a race could show that a copy is made in smaller pieces, and each piece would be an event.
_ROUTINES: dict[str, Routine] = {
    **string_routines(bytewise=False),
    **CHECKS,
    **CONDITIONS,
    **LOCKS,
    **OUTPUT,
    **TEXT,
    **THREADS,
}


def routine(name: str) -> Meaning | None:
    if _THROWS.fullmatch(name):
        return refusal("the code throws an exception")
    found = _ROUTINES.get(name)
    return Meaning(partial(run_routine, found), falls_through=False) if found else None
