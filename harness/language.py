"""Put a case into the language and the data layout of its compiler, with the states that those allow."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace

from harness.observation import Case, Observation, Verdict
from litmus.atomics import Kind
from litmus.cat import load_model
from litmus.data_layout import LP64, DataLayout
from litmus.errors import InputError
from litmus.language import Language
from litmus.library import FLAG
from litmus.oracle import Outcomes, outcomes
from litmus.porting import in_layout, may_differ, observed_types
from litmus.requirements import required_by
from litmus.test import Test
from litmus.types import Struct
from litmus.unknown import Cause
from litmus.validity import check_language
from targets.compilers.compiler import Compiler
from targets.compilers.dialect import language_of
from targets.compilers.flag_value import flag_value

_ORACLE_SECONDS = 10.0


@dataclass(frozen=True)
class TargetLanguage(Language):
    """A language, with what one target decides about its types."""

    layout: DataLayout = LP64
    flag_values: frozenset[int] = frozenset({1})  # what a test-and-set stores, by any of its compilers

    @functools.cached_property
    def bare(self) -> Language:
        return Language(**{each.name: getattr(self, each.name) for each in fields(Language)})


def layout_of(compiler: Compiler) -> DataLayout:
    """In which its tests are read. A test's plain ``char`` is signed everywhere, and is emitted so."""
    return replace(compiler.arch.layout, char_is_signed=LP64.char_is_signed)


def common_language(compilers: Sequence[Compiler]) -> TargetLanguage:
    """That of the first compiler, unless one that it is mixed with promises less."""
    languages = map(language_of, compilers)
    least = max(languages, key=lambda each: (not each.takes_any_failure_order, each.compares_padding))
    return TargetLanguage(
        **asdict(least), layout=layout_of(compilers[0]), flag_values=frozenset(map(flag_value, compilers))
    )


def in_language(test: Test, language: Language) -> Test:
    """Also in the layout of a ``TargetLanguage``, unless it is not valid there: see ``unless_valid``."""
    if isinstance(language, TargetLanguage):
        test = in_language(test, language.bare)
        try:
            return in_layout(test, language.layout)
        except InputError:
            return test
    return test if test.language == language else replace(test, language=language)


def unless_valid(test: Test, layout: DataLayout) -> Observation | None:
    """The verdict on a test that is not valid in the layout, whatever a compiler makes of it."""
    try:
        in_layout(test, layout)
    except InputError as error:
        return Observation.unknown(Cause.UNSUPPORTED, f"the test is not valid on this target: {error.cause}")
    return None


def translated(case: Case, language: TargetLanguage) -> Case | Observation:
    """The verdict is ``unknown`` if the test may have other states there, and the oracle cannot say which."""
    test = in_language(case.test, language)
    found = unless_valid(test, language.layout) or _with_test(case, test)
    return _with_flag_values(found, language.flag_values) if isinstance(found, Case) else found


def _with_flag_values(case: Case, values: frozenset[int]) -> Case | Observation:
    """To the oracle a flag that is set holds 1."""
    if values == {1}:
        return case
    if required_by(case.test).sets_one:
        cause = f"this compiler's test-and-set stores {max(values)}, and the object is no atomic_flag"
        return Observation.unknown(Cause.UNSUPPORTED, cause)
    flags = [each == FLAG for each in observed_types(case.test)]
    choices = (
        ({1, *values} if flag and value else {value} for flag, value in zip(flags, state, strict=True))
        for state in case.allowed
    )
    return replace(case, allowed=frozenset(state for each in choices for state in itertools.product(*each)))


def _with_test(case: Case, test: Test) -> Case | Observation:
    language = test.language
    if test is case.test:
        return case
    try:
        check_language(test)
    except InputError as error:
        return Observation.unknown(Cause.UNDEFINED, error.cause)
    padding = language.compares_padding != case.test.language.compares_padding and _may_compare_padding(test)
    if not padding and not may_differ(case.test, test):
        return replace(case, test=test)
    try:
        found = _outcomes(test, test.language, test.layout, case.model)
    except InputError as error:
        return Observation.unknown(Cause.UNSUPPORTED, error.cause)
    if found.racy:
        where = f"in {language}" if padding else "on this target"
        return Observation.unknown(Cause.UNDEFINED, f"the test has a data race {where}")
    if found.unknown:
        return Observation(Verdict.UNKNOWN).undecided(found.unknown)
    return replace(case, test=test, allowed=found.states, waits=found.waits)


def _may_compare_padding(test: Test) -> bool:
    atomics = test.typed.atomics.values()
    return any(each.kind is Kind.CAS and isinstance(each.type, Struct) for each in atomics)


@functools.lru_cache(maxsize=256)
def _outcomes(test: Test, _language: Language, _layout: DataLayout, model: str) -> Outcomes:
    """Tests compare by their text alone, so the language and the layout are keys of their own."""
    return outcomes(test, load_model(model), _ORACLE_SECONDS)
