"""Give the failures of one fault, and no others, the same signature.

A compiler's crash has words of its own. A wrong outcome has none, so its signature lists, as *terms*, the
operations that the reduced test cannot do without.
"""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import replace

from c4py.findings.finding import Finding
from c4py.findings.signature import Signature
from harness.observation import Verdict
from transforms.shrink.terms import (
    CONTEXT_TERMS,
    operation_terms,
    plainer_term,
    respelled,
    visibilities,
    visibility_term,
)
from transforms.shrink.words import PLACES, plain_places


def signature_of(failure: Finding, terms: Iterable[str] = ()) -> Signature:
    """It names neither method nor machine, so a fault is one group however it was seen."""
    said = failure.kind.plain not in (Verdict.FORBIDDEN, Verdict.RUN_TIMEOUT) and failure.seen.title
    signature = Signature(failure.target.compilers, said or failure.kind.value)
    return signature if failure.kind.at_compile_time else signature.with_terms(terms)


def untriaged_signature(failure: Finding) -> Signature:
    """For a failure that is kept without being reduced."""
    return _in_test(failure, failure.origin.source)


def first_signature(failure: Finding) -> Signature:
    """Known at once. Of the failures that share it, only the smallest is triaged."""
    # Two subjects that were grown from one test may show different faults.
    digest = hashlib.sha256(failure.case.test.text.encode(errors="replace")).hexdigest()[:8]
    return _in_test(failure, f"{failure.origin.source} ({digest})")


def _in_test(failure: Finding, name: str) -> Signature:
    signature = signature_of(failure)
    if failure.kind.at_compile_time:
        return signature
    return replace(signature, symptom=f"{signature.symptom} in {name}")


def traits(failure: Finding) -> frozenset[str]:
    """What a known group must have for the failure to resemble it.

    Optimisers have faults that any operation shows, so plain data in a place that no group names is news.
    """
    places = plain_places(failure.case.test)
    return frozenset(signature_of(failure, [place]).title for place in places) or _operations(failure)


def _operations(failure: Finding) -> frozenset[str]:
    """The title that the failure would have with each of its terms alone, or with what that reduces to."""
    test = failure.case.test
    visible = filter(None, (visibility_term(test, each) for each in visibilities(test)))
    operations = operation_terms(test) | operation_terms(respelled(test) or test)
    plainer = map(plainer_term, operations)
    return frozenset(signature_of(failure, [term]).title for term in (*operations, *plainer, *visible))


def resembles(traits: Collection[str], known: Iterable[Signature]) -> bool:
    """Whether the failure has a known group's place or longest term, and so is likely a duplicate."""
    return any(
        each.with_terms([term]).title in traits
        for each in known
        for term in each.terms
        if term in PLACES or term == each.longest_term
    )


def likely_group(failure: Finding, known: Iterable[Signature]) -> Signature:
    """For a half-reduced failure. Such tests all differ, so their own terms would make a group of each."""
    own = _operations(failure)
    for each in sorted(known, key=lambda each: each.title):
        if each.terms and all(each.with_terms([term]).title in own for term in each.terms):
            return each
    return untriaged_signature(failure)


def group_of(signature: Signature, known: Iterable[Signature]) -> Signature:
    """A known group that has only commoner operations besides these is the same fault, in a longer test.

    One that also needs control flow or a place is not: that is an optimiser's fault, and this may be a
    mapping's.
    """
    terms = set(signature.terms)
    for each in sorted(known, key=lambda each: (len(each.title), each.title)):
        theirs = set(each.terms)
        if (
            each.differs_only_in_terms(signature)
            and each.longest_term in terms
            and theirs & CONTEXT_TERMS <= terms <= theirs
        ):
            return each
    return signature
