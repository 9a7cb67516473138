"""Shrinking C++ and IR as text. Where a result must be valid, a real tool says so."""

import re
import subprocess

import pytest

from transforms.shrink import shrink_ir, shrink_text
from transforms.shrink.text.c.outline import Outline
from transforms.shrink.text.c.pruning import Dependencies
from transforms.shrink.text.c.tokens import tokens_of
from transforms.shrink.text.ir import passes
from transforms.shrink.text.ir.mending import mended
from transforms.shrink.text.ir.reading import Module, normalised

CXX = r"""
namespace lib { inline namespace v1 {
template <class T, int N = (1 >> 0)> struct box {
  T held[N];
  box() : held{} {}
  template <class U> box<box<U>> nest() const { return {}; }
  friend bool operator==(box, box) { return true; }
};
enum class side : char { left, right = 1'0 };
}}
using number = long;
const char *raw = R"x(not "a) // comment)x";
int (*pointer)(int);
int use(number n) { auto f = [&](int k) { return k - -n; }; return f(1) ? 2 : ::lib::box<int>().held[0]; }
"""
IR = """source_filename = "a;b.c"
%pair = type { i32, i32 }
@g = global %pair { i32 1, i32 2 }, align 4
define i32 @f(i32 %0, ptr nocapture %1) #0 {
  %3 = load i32, ptr %1, align 4, !range !0 ; a comment
  switch i32 %3, label %8 [
    i32 0, label %4
    i32 1, label %4
  ]
4:
  %5 = phi i32 [ %0, %2 ], [ %0, %2 ], [ %6, %4 ]
  %6 = udiv i32 %5, %3
  %7 = icmp eq i32 %6, 0
  br i1 %7, label %8, label %4
8:
  %9 = phi i32 [ 0, %2 ], [ %6, %4 ]
  store i32 %9, ptr @g
  ret i32 %9
}
attributes #0 = { nounwind "a"="b" }
!0 = !{i32 0, i32 9}
"""


def smallest(shrink, source, holds):
    *_, last = shrink(source, lambda texts: list(map(holds, texts)))
    return last


def test_the_layout_keeps_every_token():
    code = Outline(CXX)
    assert tokens_of(code.render(list(code.words))) == code.words


def test_declarations_are_found_in_namespaces_and_classes():
    names = {
        "box",
        "held",
        "nest",
        "operator",
        "side",
        "left",
        "right",
        "number",
        "raw",
        "pointer",
        "use",
        "f",
    }
    assert set(Outline(CXX).declarations) == names


def test_what_is_left_of_the_standard_library_still_compiles(need):
    def gxx(source, mode):
        argv = [need("g++"), "-std=c++20", mode, "-xc++", "-"]
        return subprocess.run(argv, input=source, text=True, capture_output=True)

    whole = gxx("#include <vector>\nint f() { return std::vector{1, 2}.back(); }", "-E").stdout
    graph = Dependencies(Outline(re.sub(r"(?m)^# \d.*", "", whole)))
    left = graph.text(graph.needed(graph.likely_roots())[0])
    assert (gxx(left, "-fsyntax-only").returncode, len(left) < len(whole) / 2) == (0, True)


def test_a_name_goes_with_all_its_uses():
    source = """namespace outer { template <class T> struct wrap { T value; }; typedef wrap<long> wide; }
    int twice(int unused, outer::wide w) { return boom(w.value); } int call() { return twice(1, {}); }"""

    def is_consistent(text):
        tokens = tokens_of(text)
        return "boom" in tokens and all(tokens.count(name) != 1 for name in ("outer", "wrap", "wide", "T"))

    assert smallest(shrink_text, source, is_consistent) == "boom\n"


@pytest.mark.parametrize("shrink", [shrink_text, shrink_ir])
def test_a_failure_that_needs_the_layout_loses_whole_lines(shrink):
    assert smallest(shrink, "a\nb  ; //  c\nd\n", lambda text: "//  c" in text) == "b  ; //  c\n"


@pytest.mark.parametrize("shrink", [shrink_text, shrink_ir])
@pytest.mark.parametrize("source", [CXX, IR], ids=["c++", "ir"])
@pytest.mark.parametrize("gap", [16, 23, 30])
def test_any_wreck_of_a_file_is_taken(shrink, source, gap):
    wreck = "".join(each for at, each in enumerate(source) if at % gap)
    assert len(smallest(shrink, wreck, lambda text: len(text) > 200)) < len(wreck)


def test_ir_stays_valid_whichever_instruction_or_branch_goes(need):
    code = Module(mended([normalised(IR)]))
    edits = (passes.delete_instructions, passes.delete_branches, passes.choose_branches, passes.delete_bodies)
    modules = {
        mended([*code.tokens[:start], text, *code.tokens[end:]])
        for each in edits
        for ((start, end, text),) in each(code)
    }
    assert len(modules) > 10
    for module in modules:
        done = subprocess.run(
            [need("llvm-as-19"), "-o", "/dev/null"], input=module, text=True, capture_output=True
        )
        assert not done.stderr, module


def test_an_instruction_is_left_alone_with_its_operands_as_parameters():
    def holds(text):
        return bool(re.search(r"udiv i32 %\w+, %", text))

    assert (
        smallest(shrink_ir, IR, holds) == "define void @a(i32 %a) {\n  %b = udiv i32 %a, %a\n  ret void\n}\n"
    )


def test_debug_information_keeps_only_the_fields_that_it_must_have():
    source = '!0 = !DILocalVariable(name: "x", arg: 1, scope: !1, line: 3)\n!1 = !DIFile(filename: "b.c")\n'
    left = smallest(shrink_ir, source, lambda text: "scope" in text and "filename" in text)
    assert left == '!0 = !DILocalVariable( scope: !1)\n!1 = !DIFile(filename: "a")\n'
