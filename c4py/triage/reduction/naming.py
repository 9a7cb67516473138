"""Find the group of a failure: a known one while it shrinks, or else its own at the end."""

import itertools
from collections.abc import Collection
from dataclasses import replace

from c4py.findings.finding import Finding
from c4py.findings.signature import Signature
from c4py.triage.groups import group_of, likely_group, signature_of
from c4py.triage.reduction.shrinker import Shrinker
from c4py.triage.reduction.trial import THOROUGH
from harness.observation import Verdict
from litmus.test import Test
from transforms.shrink import mirrors, terms, words
from transforms.shrink.terms import Visibility


class Duplicate(Exception):
    def __init__(self, signature: Signature) -> None:
        super().__init__(signature.title)
        self.signature = signature


def new_visibility(shrinker: Shrinker, known: Collection[Signature]) -> Visibility | None:
    """One of the least that is no known group's, since one test may show two faults."""
    duplicates = []
    for each in shrinker.least_visibilities():
        signature = signature_of(shrinker.failure, [terms.visibility_term(shrinker.best, each) or ""])
        if signature not in known:
            return each
        duplicates.append(signature)
    if duplicates:
        raise Duplicate(duplicates[0])
    return None


def rule_out_known_operations(shrinker: Shrinker, known: Collection[Signature], take: bool) -> None:
    """A failure that goes away with the operations of a known group belongs to it.

    With ``take``, one that stays is shrunk further without them.
    """
    if shrinker.visibility and shrinker.visibility.kind:
        return
    own = signature_of(shrinker.failure)
    for group in sorted(filter(own.differs_only_in_terms, known), key=lambda each: each.title):
        if not group.terms or not terms.operation_terms(shrinker.best).issuperset(group.terms):
            continue
        if other := terms.without_terms(shrinker.best, group.terms):
            if not shrinker.fails([other], shrinker.trial.effort(THOROUGH))[0]:
                raise Duplicate(group)
            if take:
                shrinker.take(other)


def needed_terms(shrinker: Shrinker) -> Collection[str]:
    """A thread that fails against its own mirror image is to blame, whatever the others hold."""
    test = shrinker.best
    is_explained = _visibility_term(test, shrinker.visibility) or words.places(test)
    if shrinker.failure.kind is Verdict.FORBIDDEN and not is_explained:
        simpler = [each for each in mirrors(test) if terms.all_terms(each) < terms.all_terms(test)]
        if failing := list(itertools.compress(simpler, shrinker.fails(simpler))):
            *_, test = failing[0], *shrinker.smaller_than(failing[0])
        elif (thread := _faulty_thread(shrinker)) and terms.operation_terms(thread):
            test = thread
    return terms.all_terms(test)


def final_signature(
    finding: Finding, visibility: Visibility | None, needed: Collection[str], known: Collection[Signature]
) -> Signature:
    if term := _visibility_term(finding.case.test, visibility):
        return signature_of(finding, [term])
    if not finding.reduced:
        return likely_group(finding, known)
    return group_of(signature_of(finding, needed), known) if needed else finding.signature


def _faulty_thread(shrinker: Shrinker) -> Test | None:
    """The one thread that still loses its order when all the others are full of fences."""
    test = shrinker.best
    fenced = [terms.fenced(test, spared) or test for spared in range(len(test.threads))]
    faulty = tuple(itertools.compress(test.threads, shrinker.fails(fenced)))
    return replace(test, threads=faulty) if len(faulty) == 1 else None


def _visibility_term(test: Test, visibility: Visibility | None) -> str | None:
    return terms.visibility_term(test, visibility) if visibility else None
