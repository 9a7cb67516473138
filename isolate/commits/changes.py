"""Which of a compiler's functions a commit changed."""

import re
from collections import defaultdict
from collections.abc import Iterator

from isolate.commits.commit import Change, Commit, short
from isolate.commits.git import Git
from isolate.definitions import definitions, without_comments
from litmus.errors import InputError

_C_OR_CXX = re.compile(r"\.(c|cc|cpp|cxx|h|hh|hpp|inc)$")
#: GCC's machine descriptions end in .md too, and lie under config/.
_NOT_COMPILER = re.compile(
    r"(^|/)(testsuite|tests?|unittests|docs?)/|(^|/)(ChangeLog[^/]*|DATESTAMP|README[^/]*)$"
    r"|\.(texi|rst|txt|po)$|^(?!.*config/).*\.md$"
)
#: A line of ``git diff-tree --raw -z``: the old and the new object, and the new path.
_ENTRY = re.compile(r":\d+ (\d+) (\w+) (\w+) (?:R\d+\0[^\0]*|\w+)\0([^\0]*)\0")
_FILE_MODES = ("100644", "100755")


def read_commit(git: Git, revision: str) -> Commit:
    """A merge is compared with its first parent."""
    id = git.commit_id(revision)
    if not (parents := git.parents(id)):
        raise InputError(f"{short(id)} has no parent here, so what it changed is not known", str(git.folder))
    listed = git("diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--find-renames", parents[0], id)
    changes: list[Change] = []
    for mode, old, new, file in _ENTRY.findall(listed):
        if mode in _FILE_MODES and old != new and not _NOT_COMPILER.search(file):
            changes += _changes(git, file, old, new) if _C_OR_CXX.search(file) else [Change(file)]
    return Commit(id, git.subject(id), tuple(changes))


def _changes(git: Git, file: str, old: str, new: str) -> Iterator[Change]:
    before, after = (_parts(git("cat-file", "blob", blob) if blob.strip("0") else "") for blob in (old, new))
    return (Change(file, name) for name in after | before if before.get(name) != after.get(name))


def _parts(text: str) -> dict[str | None, list[str]]:
    """The words of each function, and under None those outside them. Overloads are one."""
    code, at = without_comments(text), 0
    parts: dict[str | None, list[str]] = defaultdict(list)
    for name, start, end in definitions(text):
        parts[None] += code[at:start].split()
        parts[name] += code[start:end].split()
        at = end
    parts[None] += code[at:].split()
    return parts
