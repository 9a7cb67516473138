"""Title a failure.

A compiler's crash has words of its own. A wrong outcome has none, so its signature lists, as *terms*, the
operations that the reduced test cannot do without. Which failures are one fault is for ``causes`` to say.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

from c4py.finding.finding import Finding
from c4py.finding.signature import Signature
from c4py.triage.causes.crashes import gist
from harness.observation import Verdict


def signature_of(failure: Finding, terms: Iterable[str] = ()) -> Signature:
    """It names neither method nor machine, so a fault is one group however it was seen."""
    said = failure.kind.plain not in (Verdict.FORBIDDEN, Verdict.RUN_TIMEOUT) and failure.seen.title
    signature = Signature(failure.target.compilers, said or failure.kind.value)
    return signature if failure.kind.at_compile_time else signature.with_terms(terms)


def untriaged_signature(failure: Finding) -> Signature:
    """For a failure that is kept without being reduced."""
    return signature_of(failure) if failure.kind.at_compile_time else _in_test(failure, failure.origin.source)


def first_signature(failure: Finding) -> Signature:
    """Known at once. Of the failures that share it, only the smallest is triaged."""
    if is_told_by_words(failure):
        return signature_of(failure)
    # Two subjects that were grown from one test may show different faults.
    digest = hashlib.sha256(failure.case.test.text.encode(errors="replace")).hexdigest()[:8]
    return _in_test(failure, f"{failure.origin.source} ({digest})")


def is_told_by_words(failure: Finding) -> bool:
    """Whether it needs no reduction to be told from others. All hangs are one, as each is slow to prove."""
    kind = failure.kind
    return kind is Verdict.COMPILER_TIMEOUT or (kind.at_compile_time and bool(gist(failure.seen.title)))


def _in_test(failure: Finding, name: str) -> Signature:
    signature = signature_of(failure)
    return replace(signature, symptom=f"{signature.symptom} in {name}")
