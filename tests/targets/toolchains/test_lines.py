"""The counting of lines in a small program, and what a build of LLVM asks of its source."""

import json
import os
import subprocess
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest

from litmus.errors import InputError
from targets.toolchains import call_counters, llvm_lines
from targets.toolchains.block_lines import block_lines, read_line_table
from targets.toolchains.call_index import CallIndex, read_index
from targets.toolchains.llvm_stock import check_version, release_of
from targets.toolchains.workdir import BuildOptions

HEADER = """template <class T> inline T twice(T n) {
  return n + n;
}
"""
PROGRAM = """#include "twice.h"
int run() {
  int sum = twice(0L);
  for (int i = 0; i < 300; i++)
    sum += twice(i);
  if (sum < 0)
    return 1;
  return 0;
}
__attribute__((no_sanitize("coverage"))) int main() { return run(); }
extern "C" __attribute__((no_sanitize("coverage"))) void __sanitizer_cov_trace_pc_guard_init() {}
extern "C" __attribute__((no_sanitize("coverage"))) void __sanitizer_cov_pcs_init() {}
"""


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def test_each_line_is_counted_in_its_own_file(tmp_path, need):
    write(root := tmp_path / "a sourcé", {"a.cpp": PROGRAM, "twice.h": HEADER})
    cxx, program, dump = need("clang++-19"), root / "a.out", tmp_path / "dump"
    link = [f"--ld-path={need('ld.lld-19')}", "-fno-pie", "-DCAPACITY=1024", *call_counters.LINK_OPTIONS]
    for argv in (
        [cxx, "-fno-pie", "-ffunction-sections", *llvm_lines.counting_flags(tmp_path), "-c", "a.cpp"],
        [cxx, *link, "a.o", call_counters.RUNTIME],
        [need("llvm-dwarfdump-19"), "--debug-line", program, "-o", dump],
    ):
        subprocess.run(argv, cwd=root, check=True)
    linked = call_counters.LinkedProgram(program)
    lines = block_lines(read_line_table(dump, root), linked.blocks(), linked.functions())
    del linked
    CallIndex([], np.empty((0, 2)), lines).append_to(program)
    (counts := tmp_path / "counts").write_bytes(bytes(8 * lines.blocks))
    subprocess.run(program, env=os.environ | {call_counters.VARIABLE: str(counts)}, check=True)
    assert read_index(program).lines.count(np.fromfile(counts, "<i8")) == {
        "a.cpp": {2: 1, 3: 1, 4: 301, 5: 300, 6: 1, 8: 1, 9: 1},
        "twice.h": {1: 301, 2: 301},
    }


def test_an_index_of_the_first_format_has_calls_and_no_lines(tmp_path):
    with zipfile.ZipFile(tmp_path / "clang", "w") as archive:
        archive.writestr("functions.json", json.dumps({"format": 1, "functions": [["a.cpp", "f", 1, 2]]}))
        archive.writestr("calls", b"")
    index = read_index(tmp_path / "clang")
    assert (index.functions[0].name, index.lines.blocks, index.lines.count(np.array([3]))) == ("f", 0, {})


def test_files_get_lines_by_their_code_or_by_the_users_patterns(tmp_path):
    guard, other = "llvm/lib/Transforms/Scalar/Guard.cpp", "llvm/lib/Transforms/Scalar/Other.cpp"
    emitter, asks = "llvm/lib/Target/X86/X86MCInstLower.cpp", "if (I.isAtomic()) return;"
    write(tmp_path, {guard: asks, other: f"// {asks}", emitter: "", "llvm/lib/IR/Verifier.cpp": asks})
    write(tmp_path, {"llvm/lib/Target/Mips/Other.cpp": asks})
    stock = SimpleNamespace(source=tmp_path, back_ends=("X86",))
    assert llvm_lines.files_with_lines(stock) == {guard, emitter}
    assert llvm_lines.files_named(stock, ["Other.cpp", "X86/*"]) == {other, emitter}
    with pytest.raises(InputError, match=r"matches 'ther\.cpp'"):
        llvm_lines.files_named(stock, ["ther.cpp"])


def test_a_source_must_be_of_the_libraries_version(tmp_path):
    source, build = tmp_path / "source", tmp_path / "build"
    write(tmp_path, {"source/llvm/include/llvm/IR/Use.h": "new", "build/include/llvm/IR/Use.h": "old"})
    with pytest.raises(InputError, match="its headers are not those"):
        check_version(source, build, "22.1.8")
    parts = (f"  set(LLVM_VERSION_{name} {n})\n" for name, n in (("MAJOR", 22), ("MINOR", 1), ("PATCH", 1)))
    write(source, {"cmake/Modules/LLVMVersion.cmake": "".join(parts)})
    check_version(source, build, "22.1.1git")
    assert release_of(BuildOptions(1, source)) == 22
    for version in ("19.1.7", "22.1.10"):
        with pytest.raises(InputError, match=r"this is LLVM 22\.1\.1, but"):
            check_version(source, build, version)
