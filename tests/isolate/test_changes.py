"""What a commit changed, and what that does to a ranking."""

import subprocess

import pytest

from isolate.commits.changes import read_commit
from isolate.commits.commit import Change, Commit
from isolate.commits.git import open_checkout
from isolate.coverage.profile import Profile
from isolate.definitions import definitions
from isolate.ranking.commit import weigh
from isolate.ranking.results import Isolation, Rankings, Suspect
from isolate.settings import Level
from litmus.errors import InputError

SOURCE = """
#define OPEN(x) void no (x) { \\
  {
/* void nor () { */
static const struct row table[] = { { "}", '{' }, { f (1) } };
enum class E : int { A = g (1) };
namespace {
class GTY(()) pass_a final : public base<int> {
public:
  pass_a (context *c) : base (data, c), size (0) {}
  bool gate (function *) final override { return flag; }
  bool operator() (int a) const { return a; }
  bool operator< (const pass_a &) const { return false; }
};
}
extern "C" {
DEBUG_FUNCTION struct row *
find (int a = 0, void (*f) (int) = 0) ATTRIBUTE (1)
{
#if A
  if (a) {
#else
  if (!a) {
#endif
  }
}
}
namespace llvm {
template <class T, typename U = X<T>> Y<T> Map<T, U>::get(T a) noexcept(true) {
  return [&] { struct L { void f() {} }; }();
}
Map::~Map() {}
} // namespace llvm
"""


def test_functions_are_found_with_their_scopes_and_nothing_else_is():
    found = list(definitions(SOURCE))
    methods = [f"pass_a::{name}" for name in ("pass_a", "gate", "operator()", "operator<")]
    assert [each.name for each in found] == [*methods, "find", "llvm::Map::get", "llvm::Map::~Map"]
    assert SOURCE[found[-1].start : found[-1].end] == "Map::~Map() {}"


def test_a_commit_changes_functions_and_tables_but_not_by_comments_tests_or_renaming(tmp_path, need):
    def commit(files):
        for name, text in files.items():
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_bytes(text.encode("latin-1"))
        for words in ("init -q", "add -A", "-c user.name=A -c user.email=a@example.org commit -qm Change"):
            subprocess.run([need("git"), *words.split()], cwd=tmp_path, check=True)

    commit({"a é.cc": "int f () { return 1; }\nint g () { return 1; }\nvoid gone () {}", "old.c": SOURCE})
    with pytest.raises(InputError, match="no parent"):
        read_commit(open_checkout(tmp_path), "HEAD")
    edited = "// Café.\nint f ()\n{ return 1; /* One. */ }\nint g () { return 2; }\nvoid added () {}"
    ignored = dict.fromkeys(("gcc/testsuite/t.c", "gcc/ChangeLog", "NOTES.md"), "int x;")
    moved = {"old.c": None, "new.cc": SOURCE.replace("f (1)", "f (2)")}
    commit({"a é.cc": edited, "gcc/config/arm/arm.md": "()", **moved, **ignored})
    changes = read_commit(open_checkout(tmp_path), "HEAD").changes
    named = {f"a é.cc:{name}" for name in ("g", "added", "gone")}
    assert set(map(str, changes)) == {*named, "new.cc", "gcc/config/arm/arm.md"}


@pytest.mark.parametrize(
    ("changes", "files", "functions"),
    [
        ([Change("c.c", "K::h"), Change("b.cc", "unrun")], "cab", "hfg"),
        ([Change("b.cc", "renamed")], "bac", "fgh"),
        ([Change("z.cc", "f")], "abc", "fgh"),
    ],
)
def test_only_changes_that_ran_are_raised(changes, files, functions):
    rows = [Suspect("a.cc", "f", 3), Suspect("b.cc", "g", 2), Suspect("c.cc", "ns::K<int>::h", 0)]
    by_file = tuple(Suspect(row.file, None, row.score) for row in rows)
    rankings = {Level.FILE: Rankings(by_file), Level.FUNCTION: Rankings(tuple(rows))}
    isolation = Isolation(rankings, Profile({}, {}), (), None, (), 0, (), 0)
    found = weigh(isolation, Commit("a" * 40, "Fold more", tuple(changes)))
    assert "".join(row.file[0] for row in found.ranking(Level.FILE)) == files
    assert "".join(row.function[-1] for row in found.ranking(Level.FUNCTION)) == functions
    assert ("nothing that it changed" in found.notes[0]) == (files == "abc")
