"""Mutants are drawn from C++ that speaks of atomics, which is then built and run."""

import os
import subprocess

import pytest

from targets.toolchains import mutants
from targets.toolchains.mutants import draw

FILE = "llvm/lib/Transforms/Toy.cpp"
SOURCE = """#include <cassert>
#include <cstdio>
#define MAKE_CASE(x) case x: break;
enum class AtomicOrdering { NotAtomic, Monotonic = 2, Acquire = 4 };
struct Load {
  AtomicOrdering order = AtomicOrdering::Acquire;
  AtomicOrdering getOrdering() const { return order; }
  bool isAtomic() const { return true; }
};
template <class T> T *cast(void *value) { return (T *)value; }
void say(int number) { std::printf("%d ", number); }
void emitFence(Load *load) {
  /* if (load) say(0);
     say(0); */
  assert(load->getOrdering() != AtomicOrdering::NotAtomic);
  if (load)
    say(1);
  else {
    say(2); }
  if (auto *same = load)
    (void)say(3);
  switch (load->order) {
    MAKE_CASE(AtomicOrdering::NotAtomic)
  case AtomicOrdering::Acquire: say(4); break;
  }
}
int main() {
  Load load;
  if (&load) say(5);
  if (load.isAtomic()) emitFence(&load);
  int order = (int)AtomicOrdering::Acquire;
  say(order);
  return cast<Load>(&load)
      ->getOrdering() == AtomicOrdering::Monotonic;
}
"""
ARCHES = {None: ("x86-64", "arm"), "ARM": ("arm",)}
#: What the program prints and returns under each change, by its line and operator.
PLAIN = "5 1 3 4 4 ", 0
CHANGED = {
    (16, "negate"): ("5 2 3 4 4 ", 0),
    (17, "delete"): ("5 3 4 4 ", 0),
    (19, "delete"): PLAIN,
    (24, "delete"): ("5 1 3 4 ", 0),
    (30, "negate"): ("5 4 ", 0),
    (30, "delete"): ("5 4 ", 0),
    (31, "relax"): ("5 1 3 4 2 ", 0),
    (33, "relax"): ("5 1 3 4 4 ", 1),
}


@pytest.fixture
def source(tmp_path):
    others = [f"llvm/lib/Target/{name}/Toy.cpp" for name in ("ARM", "Lanai")]
    for name in (FILE, *others, "clang/lib/CodeGen/ToyOpenMP.cpp", "llvm/lib/Support/Toy.cpp"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(SOURCE)
    return tmp_path


def test_each_change_does_what_it_says_and_only_when_selected(source, need):
    drawn = draw.draw(draw.population(source, ()), 1, 100, ARCHES)
    text = draw.patched(drawn, source)[FILE]
    (source / "b.cpp").write_text(text)
    build = [need("g++"), "-w", "-include", mutants.RUNTIME_HEADER, "b.cpp", mutants.RUNTIME_SOURCE]
    subprocess.run(build, cwd=source, check=True)

    def run(chosen):
        env = os.environ | {mutants.VARIABLE: chosen}
        done = subprocess.run(source / "a.out", env=env, capture_output=True, text=True)
        return done.stdout, done.returncode

    assert run("") == PLAIN and text.count("\n") == SOURCE.count("\n")
    assert {(each.line, each.operator): run(str(mutant.id)) for mutant, each in drawn.items()} == CHANGED


def test_only_the_named_back_ends_and_no_other_language_are_drawn_from(source):
    drawn = draw.draw(draw.population(source, ["ARM"]), 1, 100, ARCHES)
    assert {mutant.file: mutant.arches for mutant in drawn} == {
        FILE: ("x86-64", "arm"),
        "llvm/lib/Target/ARM/Toy.cpp": ("arm",),
    }


def test_the_seed_alone_decides(source):
    changes = draw.population(source, ["ARM"])
    few, more, other = (draw.draw(changes, seed, count, ARCHES) for seed, count in ((1, 4), (1, 8), (2, 4)))
    assert list(few.items()) == list(more.items())[:4]
    assert list(few.values()) != list(other.values())
    assert {mutant.name for mutant in few}.isdisjoint(mutant.name for mutant in other)
