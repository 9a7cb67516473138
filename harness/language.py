"""Put a case into the language of its compiler, with the states that this language allows."""

import functools
from collections.abc import Sequence
from dataclasses import replace

from harness.observation import Case, Observation, Verdict
from litmus.atomics import Kind
from litmus.cat import load_model
from litmus.errors import InputError
from litmus.language import Language
from litmus.oracle import Outcomes, outcomes
from litmus.test import Test
from litmus.types import Struct
from litmus.unknown import Cause
from litmus.validity import check_language
from targets.compilers.compiler import Compiler
from targets.compilers.dialect import language_of

_ORACLE_SECONDS = 10.0


def common_language(compilers: Sequence[Compiler]) -> Language:
    """That of the first compiler, unless one that it is mixed with promises less."""
    languages = map(language_of, compilers)
    return max(languages, key=lambda each: (not each.takes_any_failure_order, each.compares_padding))


def in_language(test: Test, language: Language) -> Test:
    return test if test.language == language else replace(test, language=language)


def translated(case: Case, language: Language) -> Case | Observation:
    """The verdict is ``unknown`` if the languages may differ on the test, and the oracle cannot say how."""
    test = in_language(case.test, language)
    if test is case.test:
        return case
    try:
        check_language(test)
    except InputError as error:
        return Observation.unknown(Cause.UNDEFINED, error.cause)
    if language.compares_padding == case.test.language.compares_padding or not _may_compare_padding(test):
        return replace(case, test=test)
    found = _outcomes(test, language, case.model)
    if found.racy:
        return Observation.unknown(Cause.UNDEFINED, f"the test has a data race in {language}")
    if found.unknown:
        return Observation(Verdict.UNKNOWN).undecided(found.unknown)
    return replace(case, test=test, allowed=found.states, waits=found.waits)


def _may_compare_padding(test: Test) -> bool:
    atomics = test.typed.atomics.values()
    return any(each.kind is Kind.CAS and isinstance(each.type, Struct) for each in atomics)


@functools.lru_cache(maxsize=256)
def _outcomes(test: Test, _language: Language, model: str) -> Outcomes:
    """Tests compare by their text alone, so the language is a key of its own."""
    return outcomes(test, load_model(model), _ORACLE_SECONDS)
