"""Check generated tests and grown subjects, to see how many get no answer and how fast the rest do."""

import itertools
import re
import resource
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from litmus.cat import load_model
from litmus.condition import State
from litmus.emit import HEADER, emit
from litmus.generator import Dialect, stream
from litmus.test import Test
from targets import Compiler, compile_batch
from targets.code import Binary, compiled_program
from targets.isa import LIBATOMIC, VECTOR
from transforms import Features, grow

Subject = tuple[Test, frozenset[State]]
_BATCH = 100


@dataclass
class Survey:
    verdicts: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    forbidden: list[Test] = field(default_factory=list)
    seconds: float = 0.0  # of CPU, the compiler's included


def subjects(count: int, seed: int, steps: int = 0) -> list[Subject]:
    """Tests with their allowed states. With ``steps``, each is grown by that many transforms."""
    jobs = (stream(load_model("c11"), seed, job, Dialect(atomic128=True)) for job in itertools.count())
    drawn = itertools.islice((test for job in jobs for test in itertools.islice(job, _BATCH)), count)
    return [
        (grow(each.test, seed + n, steps, features=Features()).test if steps else each.test, each.states)
        for n, each in enumerate(drawn)
    ]


def gist(reason: str) -> str:
    """A reason without its operands and its place."""
    return re.sub(r"(: \S+).* at .*|(?<=loop) at \S+", r"\1", reason)


def _cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def survey(compiler: Compiler, tests: Sequence[Subject]) -> Survey:
    result, started = Survey(), _cpu_seconds()
    for first in range(0, len(tests), _BATCH):
        some = tests[first : first + _BATCH]
        emitted = [emit(test, f"t{n}_") for n, (test, _) in enumerate(some)]
        batch = compile_batch(compiler, HEADER, [each.source for each in emitted])
        result.verdicts["not compiled"] += len(batch.failures)
        for unit in batch.units:
            binary = Binary(unit.code)
            for n in unit.members:
                test, allowed = some[n]
                found = compiled_program(test, emitted[n], f"t{n}_", binary).outcomes()
                if found.states - allowed:
                    result.verdicts["forbidden"] += 1
                    result.forbidden.append(test)
                elif found.unknown:
                    apart = [kind for kind in (LIBATOMIC, VECTOR) if found.unknown.startswith(kind)]
                    result.verdicts[apart[0] if apart else "unknown"] += 1
                    result.reasons[gist(found.unknown)] += 1
                else:
                    result.verdicts["ok"] += 1
    result.seconds = _cpu_seconds() - started
    return result
