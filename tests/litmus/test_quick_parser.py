"""The quick parser gives pycparser's own trees, or none."""

import itertools
import random
import re

import pytest
from pycparser import c_ast

from litmus.capabilities import ALL
from litmus.generator.sweep import Row, rows
from litmus.generator.sweep.program import program
from litmus.library import TYPEDEFS
from litmus.syntax.c_parser import parse_in_full
from litmus.syntax.frame import parse_frame
from litmus.syntax.quick_parser import parse_usual

NAMES = frozenset(TYPEDEFS)
USUAL = """
struct s { _Alignas(8) int a; unsigned b : 3; const struct s *next; } g, h[2];
static _Thread_local volatile _Atomic(int *const) p, *_Atomic q;
_Atomic(long) const t[2][3] = {{1, 2u}, {0x3ULL, -4}};
static inline atomic_int *f(void);
int k() { return sizeof(struct s *) + sizeof g + sizeof(g).a + (int)(_Atomic(char) *)0 * 1.5f; }
void P0(atomic_int *x, unsigned long long a[2]) {
  int r = 1, *s = &r, u[r], v = (struct s){1, {2}}.a;
  r = a[0] <<= r ? 1, 2 : r || 3 && 4 | 5 ^ 6 & 7 == 8 < 9 >> 1 - 2 - 3 * 4 % 5;
  if (!r) ; else if (~r) { } else g.next->a++, --r;
  for (int i = 0, j; i < 2; ++i) continue;
  for (;;) break;
  do again: r = k() + atomic_load(x); while (getenv("a"));
  while (-r) switch (r) { case 1: case 2 + 1: goto again; default: r--; return; }
}
"""


def dump(node):
    if isinstance(node, list):
        return list(map(dump, node))
    if isinstance(node, c_ast.Node):
        return type(node), [dump(getattr(node, name)) for name in node.__slots__ if name != "__weakref__"]
    return node


def is_taken(text):
    quick = parse_usual(text, NAMES, "f")
    if quick is not None:
        assert dump(quick) == dump(parse_in_full(text, NAMES, "f", 1)), text
    return quick is not None


def test_every_form_has_the_same_tree_and_lines():
    assert is_taken(USUAL)
    assert is_taken(re.sub(r"(?<=[ (*,])", "\n", USUAL))


def test_the_sweeps_tests_have_the_same_trees():
    rng = random.Random(1)
    texts = [parse_frame(program(Row(each, rng, ALL))).body for each in itertools.islice(rows(1, 1), 40)]
    assert sum(is_taken(re.sub(r"(?m)^(?=P\d)", "void ", text)) for text in texts) >= 10


def test_it_takes_no_damaged_text_that_pycparser_reads_otherwise():
    rng, tokens = random.Random(1), re.findall(r'"a"|[\w.]+|[-+<>=&|]+|\S', USUAL)
    taken = 0
    for _ in range(600):
        damaged, at = list(tokens), rng.randrange(len(tokens))
        damaged[at : at + rng.randrange(3)] = rng.sample(tokens, rng.randrange(2))
        taken += is_taken("\n".join(damaged))
    assert 30 < taken < 400


@pytest.mark.parametrize(
    "text", ["void f(void) { int size_t; size_t * x; }", "void f(void) { asm(); }", "int"]
)
def test_it_leaves_hidden_typedefs_and_errors_alone(text):
    assert parse_usual(text, NAMES, "f") is None
