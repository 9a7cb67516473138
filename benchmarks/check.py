"""``c4py check``: tests a second from source to verdict, and a survey of what is unknown or forbidden."""

import argparse
import gc
import itertools
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from benchmarks.compilers import LEVELS, commands_for
from benchmarks.cpu import children_seconds
from c4py.campaign.subjects import EARLY_JOBS, steps_for
from c4py.config import Config
from c4py.finding.finding import Finding, Origin
from c4py.finding.folder import save_finding
from c4py.finding.signature import UNGROUPED, Signature
from c4py.system.pool import Pool, usable_cores
from c4py.triage.causes.known import Known, known_from
from c4py.triage.examining import examine
from harness.bench import Bench, open_bench
from harness.judge import confirm_grown
from harness.observation import Case, Effort
from harness.target import Target
from litmus.capabilities import Capabilities
from litmus.cat import load_model
from litmus.generator import stream
from litmus.unknown import Cause
from targets.arch import CHECKED_ARCHS, Arch, arch_named
from transforms import grow

_MODEL = "c11"
_KINDS = ("generated", "grown")
#: Subjects that one worker makes, and then gives to every compiler.
_CHUNK = 125
#: Jobs this early draw on the shapes that z3 enumerates within seconds.
_JOBS = 8
_TRIAGE_SECONDS = 60.0
_APART = (Cause.VECTOR,)

Subject = tuple[Case, Origin]


@dataclass
class Tally:
    #: By the compiler and the kind of subject.
    verdicts: defaultdict[tuple[str, str], Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    reasons: Counter[tuple[str, str]] = field(default_factory=Counter)  # with the architecture
    #: Each subject that a compiler fails, at the first level where it does.
    failures: list[Finding] = field(default_factory=list)


def benches(arch: Arch, options: argparse.Namespace) -> list[Bench]:
    found = (open_bench(Target(cc, method="check")) for cc in commands_for(arch, options.cc))
    return [bench for bench in found if bench.base.arch == arch]


def subjects(
    kind: str, seed: int, chunk: int, count: int, steps: int | None, wide: bool = True
) -> list[Subject]:
    """Without ``steps``, a grown subject has as many as a campaign would draw for it."""
    rng, made = random.Random(f"{seed} {chunk}"), []
    dialect = Capabilities(atomic128=wide)
    tests = stream(load_model(_MODEL), rng.getrandbits(31) + _KINDS.index(kind), chunk % _JOBS, dialect)
    for each in itertools.islice(tests, count):
        case = Case(each.test, each.states, each.waits, follows_orders=True)
        origin = Origin(each.test.name, each.test.text)
        if kind == "grown":
            drawn = steps or next(filter(None, iter(partial(steps_for, rng, Config.steps, EARLY_JOBS), None)))
            grown = grow(case.test, rng.getrandbits(63), drawn, capabilities=Capabilities())
            case = replace(case, test=grown.test)
            origin = replace(origin, grown=grown.test.text, trace=json.dumps(grown.trace.to_json()))
        made.append((case, origin))
    return made


def speed(chosen: Sequence[Bench], options: argparse.Namespace) -> None:
    """The whole command on files: its start, the source's own states, the compiler and the machine code."""
    with tempfile.TemporaryDirectory(prefix="c4py-") as folder:
        made = subjects("generated", options.seed, 0, options.count, None, wide=False)  # for every target
        for number, (case, _) in enumerate(made):
            Path(folder, f"{number}.litmus").write_text(case.test.text)
        for bench in chosen:
            cc, started = f"{bench.base.text} {(options.level or ['-O2'])[0]}", time.perf_counter()
            words = [sys.executable, "-m", "c4py", "check", folder, "--cc", cc, "--json"]
            before = children_seconds()
            done = subprocess.run(words, capture_output=True, text=True)
            judged = len(done.stdout.splitlines())
            rate, each = judged / (time.perf_counter() - started), (children_seconds() - before) / judged
            summary = done.stderr.strip().rpartition("\n")[2]
            figures = f"{rate:4.0f} tests a second, {1000 * each:3.0f} ms of CPU each"
            print(f"{bench.base.arch.name:11} {figures}  {cc}  ({summary})")


def _survey_chunk(chosen: Sequence[Bench], options: argparse.Namespace, part: tuple[str, int]) -> Tally:
    (kind, first), tally = part, Tally()
    made = subjects(kind, options.seed, first // _CHUNK, min(_CHUNK, options.count - first), options.steps)
    gc.freeze()
    for bench in chosen:
        base, failed = bench.base, set()
        for level in options.level or LEVELS:
            observed = bench.with_flags([level]).observe(
                [case for case, _ in made], Effort(seconds=options.time)
            )
            for (case, origin), seen in zip(made, observed, strict=True):
                column = seen.verdict.value
                if seen.reason and seen.reason.cause in _APART:
                    column = seen.reason.cause.name.lower()
                elif seen.reason:
                    tally.reasons[base.arch.name, seen.reason.gist] += 1
                tally.verdicts[base.text, kind][column] += 1
                if seen.verdict.failed and case not in failed:
                    failed.add(case)
                    facts = (bench.target, (level,), base.banner, base.arch.name, _MODEL, origin)
                    tally.failures.append(Finding(UNGROUPED, case, seen, *facts))
    return tally


def _groups(out: Path, failures: Sequence[Finding]) -> Counter[Signature]:
    """As a campaign groups them. Each group's reduced test gets a finding's folder."""
    groups: Counter[Signature] = Counter()
    known: list[Known] = []
    signatures: dict[str, Signature] = {}  # by id
    for failure in sorted(failures, key=lambda each: len(each.case.test.text)):
        if failure.origin.grown:
            confirm_grown(failure.case, failure.seen, load_model(_MODEL))
        result = examine(failure, _TRIAGE_SECONDS, known)
        if (finding := result.finding).id not in signatures and not result.duplicate_of:
            shutil.rmtree(out / finding.id, ignore_errors=True)
            save_finding(finding, out)
            signatures[finding.id] = finding.signature
            known += [known_from(finding.id, finding)] if finding.cause else []
        groups[signatures[result.duplicate_of or finding.id]] += 1
    return groups


def survey(chosen: Sequence[Bench], options: argparse.Namespace) -> None:
    total, started = Tally(), time.perf_counter()
    kinds = options.kind or _KINDS[::-1]  # the slow ones first, so that the workers end together
    parts = list(itertools.product(kinds, range(0, options.count, _CHUNK)))
    with Pool(len(usable_cores()), lambda _: gc.set_threshold(20_000)) as pool:
        for done, tally in enumerate(pool.map(partial(_survey_chunk, chosen, options), parts), 1):
            for key, counts in tally.verdicts.items():
                total.verdicts[key] += counts
            total.reasons += tally.reasons
            total.failures += tally.failures
            print(f"{done} of {len(parts)} parts, {time.perf_counter() - started:.0f} s", file=sys.stderr)
        _print_shares(total)
        by_compiler = [[each for each in total.failures if each.target == bench.target] for bench in chosen]
        options.out.mkdir(parents=True, exist_ok=True)
        print(
            f"\nGroups of failures, with how many subjects show each (reduced in {options.out}):", flush=True
        )
        for groups in pool.map(partial(_groups, options.out), sorted(by_compiler, key=len, reverse=True)):
            for signature, count in groups.most_common():
                print(f"{count:6}  {signature.title}", flush=True)
    print(f"\n{time.perf_counter() - started:.0f} s in all")


def _print_shares(total: Tally) -> None:
    rows = {f"{cc}, {kind}": counts for (cc, kind), counts in sorted(total.verdicts.items())}
    rows["all"] = sum(total.verdicts.values(), Counter())
    width, names = (
        max(map(len, rows)),
        ("ok", "forbidden", "unknown", *(cause.name.lower() for cause in _APART)),
    )
    print(f"{'':{width}}  checks", *(f"{name:>9}" for name in names), "other", sep="  ")
    for label, counts in rows.items():
        shares = (f"{counts[name] / counts.total():{max(9, len(name))}.2%}" for name in names)
        other = counts.total() - sum(counts[name] for name in names)
        print(f"{label:{width}}  {counts.total():6}", *shares, f"{other:5}", sep="  ")
    print("\nUnknown, by reason:")
    for (arch, reason), count in total.reasons.most_common():
        print(f"{count:6}  {arch}: {reason}", flush=True)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=("speed", "survey"), default="speed")
    parser.add_argument("--count", type=int, default=1000, help="tests of each kind")
    parser.add_argument("--arch", action="append", type=arch_named)
    parser.add_argument("--cc", action="append", help="without its level; by default GCC and Clang")
    parser.add_argument("--level", action="append", help="as in --level=-O2")
    parser.add_argument("--kind", action="append", choices=_KINDS)
    parser.add_argument("--steps", type=int, help="of every grown subject; by default as a campaign draws")
    parser.add_argument("--time", type=float, default=2.0, help="CPU seconds for a test, as in a campaign")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path("c4py-out/survey"))
    options = parser.parse_args(arguments)
    chosen = [bench for arch in options.arch or CHECKED_ARCHS for bench in benches(arch, options)]
    (speed if options.part == "speed" else survey)(chosen, options)


if __name__ == "__main__":
    main()
