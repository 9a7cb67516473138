"""Both compilers must be given the same program."""

import re

import pytest

from harness.programs.build import build_of
from harness.programs.program import read_program, suffix_of
from litmus.errors import InputError
from targets.compilers.compiler import identify


def build(folder, cc, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return build_of(read_program(folder / next(iter(files))), identify(cc), 10)


def returned(made):
    return int(re.search(r"ret i32 (-?\d+)", made.reference.ir)[1])


def test_own_headers_become_part_of_the_text_and_keep_their_lines(tmp_path):
    folder = tmp_path / "with space"
    folder.mkdir()
    files = {
        "main.c": '\ufeff#include "a.h"\r\n#if 0\n#include "b.h"\n#endif\n'
        '/*\n#include "a.h"\n*/\n#include <c.h>\n'
        '#include "a.h"\nint main(void) { return 100 * __LINE__ + 10 * A + C; }',
        "a.h": '#pragma once\n#include "a.h"\nenum { A = __LINE__ };\n',
        "b.h": "#error never\n\n\n",
        "lib/c.h": '#ifndef C_H\n#define C_H\n#include "../a.h"\nenum { C = __LINE__ };\n#endif\n',
    }
    made = build(folder, ["gcc", f"-I{folder}/lib"], files)
    assert returned(made) == 1034
    assert made.lines["a.h", 3] == "enum { A = __LINE__ };"
    assert not made.failure()


@pytest.mark.parametrize(
    ("flags", "source", "expected"),
    [
        ("-O2", "#ifdef __clang__\n#define V 1\n#else\n#define V 2\n#endif", 2),
        ("-O2", "#if defined(__OPTIMIZE__) && __GNUC__ > 4\n#define V 1\n#else\n#define V 2\n#endif", 1),
        ("-DV=7 -UW", "", 7),
        ("-funsigned-char", "#define V ((char)-1)", 255),
        ("-fshort-enums", "enum e { E };\n#define V sizeof(enum e)", 1),
        ("-std=c11", "#define V (__STDC_VERSION__ % 100)", 12),
    ],
)
def test_clang_sees_the_macros_and_the_dialect_of_gcc(tmp_path, flags, source, expected):
    text = f"#include <stdlib.h>\n{source}\nint main(void) {{ return V; }}\n"
    made = build(tmp_path, f"gcc {flags}", {"main.c": text})
    assert (returned(made), made.reference.doubt) == (expected, "")


def test_a_wrapper_that_defines_ndebug_does_so_for_the_source_too(tmp_path):
    (tmp_path / "cc").write_text('#!/bin/sh\nexec gcc -DNDEBUG "$@"\n')
    (tmp_path / "cc").chmod(0o755)
    made = build(
        tmp_path, str(tmp_path / "cc"), {"main.c": "#include <assert.h>\nint main(void) { assert(0); }"}
    )
    assert "__assert_fail" not in made.reference.ir


def test_a_mistake_is_reported_at_its_line(tmp_path):
    made = build(tmp_path, "gcc", {"main.c": '#include "a.h"\nint main(void) { return x; }', "a.h": "\n\n\n"})
    with pytest.raises(InputError, match=r"main\.c:2: 'x' undeclared"):
        made.failure()


def test_a_litmus_test_may_be_named_like_a_program(tmp_path):
    (tmp_path / "sb.c").write_text("C sb\n{}\n")
    assert [suffix_of(tmp_path / name) for name in ("sb.c", "other.cc", "sb.litmus")] == [None, ".cpp", None]
