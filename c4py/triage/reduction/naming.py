"""Find the part of a reduced test that is to blame, and title the failure by it."""

import itertools
from dataclasses import replace

from c4py.finding.finding import Finding
from c4py.finding.signature import Signature
from c4py.triage.groups import signature_of, untriaged_signature
from c4py.triage.reduction.shrinker import Shrinker
from harness.observation import Verdict
from litmus.test import Test
from transforms.shrink import mirrors, terms, words
from transforms.shrink.terms import Visibility


def needed_part(shrinker: Shrinker) -> Test:
    """A thread that fails against its own mirror image is to blame, whatever the others hold."""
    test = shrinker.best
    is_explained = _visibility_term(test, shrinker.visibility) or words.places(test)
    if shrinker.failure.kind is Verdict.FORBIDDEN and not is_explained:
        simpler = [each for each in mirrors(test) if terms.all_terms(each) < terms.all_terms(test)]
        if failing := list(itertools.compress(simpler, shrinker.fails(simpler))):
            *_, test = failing[0], *shrinker.smaller_than(failing[0])
        elif (thread := _faulty_thread(shrinker)) and terms.operation_terms(thread):
            test = thread
    return test


def final_signature(finding: Finding, visibility: Visibility | None, needed: Test | None) -> Signature:
    if term := _visibility_term(finding.case.test, visibility):
        return signature_of(finding, [term])
    if not finding.reduced:
        return untriaged_signature(finding)
    return signature_of(finding, terms.all_terms(needed)) if needed else finding.signature


def _faulty_thread(shrinker: Shrinker) -> Test | None:
    """The one thread that still loses its order when all the others are full of fences."""
    test = shrinker.best
    fenced = [terms.fenced(test, spared) or test for spared in range(len(test.threads))]
    faulty = tuple(itertools.compress(test.threads, shrinker.fails(fenced)))
    return replace(test, threads=faulty) if len(faulty) == 1 else None


def _visibility_term(test: Test, visibility: Visibility | None) -> str | None:
    return terms.visibility_term(test, visibility) if visibility else None
