"""``parse``: read a test, and the tests that the other functions are given."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import litmus.test
from c4py.api import arguments
from c4py.api.errors import environment_failures
from c4py.api.results import Grown, Test
from harness.programs.program import read_source, suffix_of
from litmus.errors import InputError
from litmus.files import read_text
from litmus.syntax import parse_test
from litmus.syntax.frame import language_of

if TYPE_CHECKING:
    from targets.code.assembly import AssemblyTest


def parse(source: str | os.PathLike[str]) -> Test:
    """Read a litmus test, in C or in assembly. A ``str`` is its text, and a ``Path`` is its file.

    A ``Path`` may also be that of a whole program, which is not looked at until it is compiled.
    """
    if not isinstance(source, str):
        path = arguments.path("source", source, "a test's text or a Path")
        if suffix_of(path) and not os.path.isdir(path):
            return Test(name=path.stem, text=read_source(path), file=str(path))
        text, file = _read(path), str(path)
    elif "\n" not in source and source.lower().endswith(".litmus"):
        raise InputError(f"a str is a test's text; for a file, write parse(Path({source!r}))")
    else:
        text, file = source, ""
    with environment_failures():
        try:
            return Test(name=parse_any(text, file).name, text=text, file=file)
        except InputError as error:
            raise InputError(error.cause, file or None, error.line) from None


def parse_any(text: str, file: str) -> "litmus.test.Test | AssemblyTest":
    if language_of(text, file) == "C":
        return parse_test(text, file)
    from targets.code.assembly import parse_assembly

    return parse_assembly(text, file)


def given_tests(tests: object) -> Test | list[Test]:
    """Every file is read first, so that a bad one costs no results."""
    if isinstance(tests, str | bytes | os.PathLike) or not isinstance(tests, Iterable):
        return given_test(tests)
    return list(map(given_test, tests))


def given_test(given: object) -> Test:
    """Here a ``str`` is a path, as on the command line."""
    if isinstance(given, Test):
        if not isinstance(given.text, str):
            raise arguments.refusal("a test's text", "a str", given.text)
        return given
    if isinstance(given, Grown):
        raise InputError("a Grown is not a test; give its .test")
    if isinstance(given, str) and "\n" in given:
        raise InputError("a str is taken as a path; give a test's text to parse() first")
    return parse(arguments.path("a test", given, "a Test or a path"))


def _read(path: Path) -> str:
    if os.path.isdir(path):
        raise InputError("this is a folder; give its files, as in sorted(folder.glob('*.litmus'))", str(path))
    return read_text(path)
