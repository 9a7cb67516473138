"""Draw a job's subjects from a seed and the number of its batch. Nothing here knows a compiler."""

import functools
import itertools
import math
import random
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from c4py.campaign.supply import Subject, Supply, supply_for
from harness.judge import case_of
from harness.observation import Case, Observation
from harness.programs.program import WholeProgram, program_at, read_source, suffix_of
from litmus.capabilities import Capabilities
from litmus.cat import Model, load_model
from litmus.data_layout import LP64, DataLayout
from litmus.errors import EnvironmentFailure, InputError
from litmus.files import read_text
from litmus.requirements import in_least_language
from litmus.syntax import parse_for
from litmus.unknown import Cause
from targets.machines import cores
from transforms import grow
from transforms.grow.trace import recorded

#: The first batches are small, so that a short campaign has results, and soon tries many flags.
_FIRST_SIZES = (12, 12, 24, 24, *[48] * 12)
#: Fractions of the configured steps, with their weights. Small subjects cost far less to compile, and keep
#: their accesses close enough for a reordering to show; large ones reach more of the compiler.
_GROWTH = {0.0: 40, 0.03: 22, 0.1: 20, 0.3: 12, 1.0: 6}
#: Most faults need little growth, so the first batches have less of it, and twice the subjects a second.
_EARLY_GROWTH, EARLY_JOBS = {0.0: 60, 0.03: 24, 0.1: 12, 0.3: 3, 1.0: 1}, 200
_FEW_STEPS = 8


@dataclass(frozen=True)
class Source:
    """A user's file, or its text where a worker cannot read the user's disk."""

    path: Path
    text: str | None = None

    def read(self) -> str:
        if self.text is not None:
            return self.text
        return read_source(self.path) if suffix_of(self.path) else read_text(self.path)

    @staticmethod
    def shipped(path: Path) -> "Source":
        try:
            return Source(path, Source(path).read())
        except InputError:  # the job will meet the same trouble, and report it
            return Source(path)


@dataclass(frozen=True)
class Recipe:
    """Where a job's tests come from, and how they are grown."""

    model: str
    sources: tuple[Source, ...]  # none: ``count`` tests are generated
    count: int
    variants: bool
    steps: int
    weights: Mapping[str, float]
    oracle_seconds: float
    favourites: tuple[str, ...] = ()  # texts of earlier subjects, in place of some generated tests


@dataclass
class Sampler:
    """What it generates and grows requires no more than ``capabilities``. Its tests are in ``layout``,
    which spares a bench the work of moving them."""

    recipe: Recipe
    seed: int
    batch: int
    capabilities: Capabilities
    deadline: float = math.inf  # by ``time.time()``; near it, fewer subjects are drawn
    layout: DataLayout = LP64
    only_compiled: bool = False
    faults: list[tuple[str, Subject]] = field(default_factory=list)  # of the transforms
    bad_files: dict[Path, InputError] = field(default_factory=dict)
    unjudged: dict[Path, Observation] = field(default_factory=dict)  # racy, or beyond the oracle

    def subjects(self) -> Iterator[Subject]:
        recipe = self.recipe
        try:
            yield from self._drawn(supply_for(recipe.model, self.seed, self.batch, recipe.variants))
        except Exception:
            supply_for.cache_clear()  # a generator that has raised gives nothing more
            raise

    def _drawn(self, supply: Supply) -> Iterator[Subject]:
        favourites = list(self._favourites(supply))
        enough, ungrown, times = None, set(favourites), Counter[Subject]()
        for plain in self._files() if self.recipe.sources else self._generated(supply, favourites):
            test, most = plain.original, self.recipe.steps
            times[plain] += 1
            if isinstance(test, WholeProgram):  # it cannot be grown, so once is enough
                yield from [plain] if times[plain] == 1 else []
                continue
            # Compiling and running need the rest. The first test may take long, and does not count.
            enough = enough or time.time() + max(0.05, (self.deadline - time.time()) / 5)
            # Not by its position, which differs between compilers that leave out different tests.
            rng = rng_for(self.seed, self.batch, f"growth {times[plain]} {test.text}")
            steps = 0 if plain.bare else steps_for(rng, most, self.batch)
            if not steps and plain in ungrown:  # the same subject would come twice
                steps = min(most, 1 + rng.randrange(_FEW_STEPS))
            if not steps:
                ungrown.add(plain)
            yield self._grown(supply, plain, steps, rng.getrandbits(63)) if steps else plain
            cores.give_way()
            if time.time() > enough:
                return

    def _generated(self, supply: Supply, first: Sequence[Subject]) -> Iterator[Subject]:
        endless = supply.generated(self.capabilities, self.layout, self.only_compiled, self.deadline)
        return itertools.islice(itertools.chain(first, endless), self.recipe.count)

    def _favourites(self, supply: Supply) -> Iterator[Subject]:
        """One from another target may not suit this one."""
        for text in self.recipe.favourites:
            subject = supply.once((text, self.layout), functools.partial(self._favourite, text))
            if subject and self.capabilities.meets(subject.required):
                yield subject

    def _favourite(self, text: str) -> Subject | None:
        model = self.recipe.model
        try:
            case = _case_of_text(text, "", self.layout, load_model(model), self.recipe.oracle_seconds)
        except InputError:
            return None
        return Subject(case.test, replace(case, model=model)) if isinstance(case, Case) else None

    def _files(self) -> Iterator[Subject]:
        model = load_model(self.recipe.model)
        for source in self.recipe.sources:
            try:
                text, file = source.read(), str(source.path)
                if program := program_at(file, text):
                    # Its states depend on the compiler's macros and target, so the bench finds them.
                    case: Case | Observation = Case(program, frozenset())
                else:
                    case = _case_of_file(text, file, self.layout, model, self.recipe.oracle_seconds)
            except InputError as error:
                self.bad_files[source.path] = error
                continue
            if isinstance(case, Case):
                yield Subject(case.test, replace(case, model=self.recipe.model), path=source.path)
            else:
                self.unjudged[source.path] = case

    def _grown(self, supply: Supply, plain: Subject, steps: int, seed: int) -> Subject:
        weights, can = self.recipe.weights, recorded(self.capabilities)

        def make() -> Subject:
            grown = grow(plain.original, seed, steps, weights, can)
            return replace(plain, case=replace(plain.case, test=grown.test), trace=grown.trace)

        try:
            return supply.once((plain, self.layout, steps, seed, can, *weights.items()), make)
        except InputError:  # a test that the transforms refuse is still worth running
            return plain
        except Exception as error:  # one rule's bug must not end a campaign of weeks
            self.faults.append((f"growing by {steps} steps with seed {seed} raised {error!r}", plain))
            return plain


def rng_for(seed: int, job: int, purpose: str) -> random.Random:
    """Each purpose has its own stream, so that a change in one draw moves no other."""
    return random.Random(f"{seed} {job} {purpose}")


def positions(batch: int, size: int) -> range:
    """The batch's part of the endless sequence of subjects."""
    sizes = [min(each, size) for each in _FIRST_SIZES]
    start = sum(sizes[:batch]) + max(0, batch - len(sizes)) * size
    return range(start, start + (sizes[batch] if batch < len(sizes) else size))


def steps_for(rng: random.Random, most: int, batch: int) -> int:
    weights = _EARLY_GROWTH if batch < EARLY_JOBS else _GROWTH
    (fraction,) = rng.choices(list(weights), list(weights.values()))
    return max(1, round(fraction * most)) if fraction and most else 0


def files_for(files: Sequence[Path], seed: int, span: range) -> Iterator[Path]:
    """Every file comes once before any comes again."""
    for position in span:
        lap, place = divmod(position, len(files))
        yield files[_order(len(files), seed, lap)[place]]


@functools.lru_cache(maxsize=4)
def _order(count: int, seed: int, lap: int) -> list[int]:
    return rng_for(seed, lap, "order").sample(range(count), count)


def _case_of_text(
    text: str, file: str, layout: DataLayout, model: Model, seconds: float
) -> Case | Observation:
    try:
        return case_of(in_least_language(parse_for(text, file, layout)), model, seconds)
    except (InputError, EnvironmentFailure):
        raise
    except Exception as error:  # one odd file must not cost every job that draws it
        return Observation.unknown(Cause.UNSUPPORTED, f"{file}: internal error ({error!r})")


_case_of_file = functools.lru_cache(maxsize=512)(_case_of_text)
