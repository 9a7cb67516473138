"""Compile many tests in one unit, and pin a failure on the tests that cause it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from targets.compile import Compiled, Status, compile_source
from targets.compiler import Compiler


@dataclass(frozen=True)
class Unit:
    members: tuple[int, ...]
    code: bytes


@dataclass(frozen=True)
class JointFailure:
    members: tuple[int, ...]
    compiled: Compiled


@dataclass(frozen=True)
class Batch:
    units: tuple[Unit, ...]
    failures: Mapping[int, Compiled]
    joint: tuple[JointFailure, ...]


def compile_batch(compiler: Compiler, header: str, sources: Sequence[str], seconds: float = 10.0) -> Batch:
    units, failures, todo = [], {}, [tuple(range(len(sources)))]
    while todo:
        members = todo.pop()
        done = compile_source(compiler, "\n".join([header, *(sources[i] for i in members)]), seconds)
        if done.status is Status.OK:
            units.append(Unit(members, done.output))
        elif len(members) == 1:
            failures[members[0]] = done
        else:
            todo += [members[: len(members) // 2], members[len(members) // 2 :]]
    return Batch(tuple(units), failures, ())
