"""Add ``faulty_functions`` to a labelled set of GCC's bugs, from the ChangeLog entries of their fixes.

A label is a function or pattern that an entry for the bug's PR names in one of its ``faulty_files``, and that
the faulty release defines there. A bug with none gets a label that no ranking holds, and so counts as a miss.
"""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path

NO_FUNCTION = "(none)"
_ENTRY = re.compile(r"^(?=\d{4}-\d\d-\d\d )", re.MULTILINE)
_FILE = re.compile(r"^\t\* ([^\s:(]+)", re.MULTILINE)
#: At the start of an item or of a line. Elsewhere brackets are prose.
_NAMES = re.compile(r"(?:\A\s*|^\t)\(([^()]+)\)(?=:|\s*[\[<(])", re.MULTILINE)
_FUNCTION = re.compile(r"^([A-Za-z_][\w:~]*) \(", re.MULTILINE)
_PATTERN = re.compile(r'^\(define_\w+ +"([^"]+)"', re.MULTILINE)


def changed(entry: str) -> Iterator[tuple[str, str]]:
    """Each file of an entry, with each name that it lists."""
    _, *parts = _FILE.split(entry)
    for file, text in zip(parts[::2], parts[1::2], strict=True):
        for names in _NAMES.findall(text):
            yield from ((f"gcc/{file}", "".join(name.split())) for name in names.split(","))


def defined(path: Path, name: str) -> list[str]:
    """An entry may leave out a method's class, or name one that the function was put in later."""
    text = path.read_text(errors="replace")
    known = (_PATTERN if path.suffix == ".md" else _FUNCTION).findall(text)
    return [each for each in known if f"::{each}".endswith(f"::{name}") or name.endswith(f"::{each}")]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gcc_labels", description=__doc__)
    parser.add_argument("set", type=Path, help="its lines have pr and faulty_files")
    parser.add_argument("--fixed", type=Path, required=True, help="a source tree that has the fixes")
    parser.add_argument("--faulty", type=Path, required=True, help="the source tree of the faulty release")
    given = parser.parse_args()
    logs = (path.read_text(errors="replace") for path in sorted(given.fixed.glob("gcc/ChangeLog*")))
    entries = [entry for log in logs for entry in _ENTRY.split(log)]
    for bug in map(json.loads, given.set.read_text().splitlines()):
        mention, files = re.compile(rf"^\tPR\b.*\b{bug['pr']}\b", re.MULTILINE), bug["faulty_files"]
        labels = {
            f"{file}:{function}"
            for entry in filter(mention.search, entries)
            for file, name in changed(entry)
            if file in files
            for function in defined(given.faulty / file, name)
        }
        print(json.dumps(bug | {"faulty_functions": sorted(labels) or [f"{files[0]}:{NO_FUNCTION}"]}))


if __name__ == "__main__":
    main()
