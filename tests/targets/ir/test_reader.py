import subprocess
from pathlib import Path

import pytest

from litmus.errors import InputError
from targets.code.code import Line
from targets.compilers.bitcode import as_text
from targets.ir.code import IrCode
from targets.ir.module import Module
from targets.ir.parser import parse_type

EXAMPLES = Path(__file__).parents[3] / "examples" / "programs"
MODULE = """\
; a comment with a "quote
%pair = type { i8, i32 }
@x = global %pair { i8 1, i32 2 }, align 4
@"a b;" = private constant [3 x i8] c"\\22;\\00"
define i32 @f(i32 %n) {
entry:
  %p = getelementptr inbounds %pair, ptr @x, i64 0, i32 1
  %v = load atomic i32, ptr %p acquire, align 4 ; why
  switch i32 %n, label %done [
    i32 0, label %done
  ]
done:
  %r = phi i32 [ %v, %entry ], [ %v, %entry ]
  ret i32 %r
}
"""


def read(text):
    code = IrCode(Module(text, "f.ll"))
    code.verify()
    return code


def contents(code, name):
    extent = code.extent(code.symbols[name])
    return code.constant(extent.start, len(extent)).to_bytes(len(extent), code.layout.byte_order)


@pytest.mark.parametrize("change", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip])
def test_a_module_is_read_however_it_was_saved(change):
    code = read(change(MODULE))
    assert contents(code, "x") == bytes([1, 0, 0, 0, 2, 0, 0, 0])
    assert contents(code, "a b;") == b'";\0'
    assert code.lines(code.symbols["f"]) == (Line("f.ll", 5),)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("load atomic", "lode atomic", 8, "unknown instruction 'lode'"),
        ("acquire", "aquire", 8, "expected an ordering"),
        ("acquire", "release", 8, "cannot be release"),
        ("ptr %p acquire", "ptr %q acquire", 8, "%q is not defined"),
        ("ptr @x", "ptr @y", 7, "@y is not defined"),
        ("inbounds %pair", "inbounds %other", 7, "the type %other is not defined"),
        ("i32 1\n", "i32 2\n", 7, "no member 2"),
        ("i32 0, label %done", "i32 0, label %gone", 9, "%gone is not defined"),
        ("  ret i32 %r\n", "", 13, "no terminator"),
        ("ret i32 %r", "ret i64 %v", 14, "%v has another type"),
        ("  ret", "  %c = icmp ult float 1.0, 2.0\n  ret", 14, "icmp takes only integers"),
        ("%r = phi", "%v = phi", 13, "%v is defined twice"),
        ("%entry ], [ %v, %entry", "%done", 13, "no value for %entry"),
        ("%r\n}", "%r", 5, "no closing brace"),
        ("i32 2 }", "i32 2", 3, "a bracket is not closed"),
        ("i8 1, i32 2", "i8 1", 3, "does not fit its type"),
        ("i32 2 }", "i32 2x }", 3, "'2x' is no integer"),
        ("{ i8, i32 }", "{ i8, %pair }", 3, "holds itself"),
        ('; a comment with a "quote', "int main() { }", 1, "expected a definition"),
        ('; a comment with a "quote', 'target datalayout = "e-q"', 1, "unknown part 'q'"),
        ("%n) {", "%n ^) {", 5, "unexpected '^'"),
    ],
)
def test_damage_is_named_with_its_line(old, new, line, cause):
    assert old in MODULE
    with pytest.raises(InputError) as raised:
        read(MODULE.replace(old, new))
    assert (raised.value.file, raised.value.line) == ("f.ll", line)
    assert cause in raised.value.cause


def test_a_module_that_is_cut_anywhere_is_read_or_refused():
    refused = 0
    for start in range(len(MODULE)):
        for text in (MODULE[:start], MODULE[:start] + MODULE[start + 5 :]):
            try:
                read(text)
            except InputError as error:
                refused += bool(error.line)
    assert refused > len(MODULE)


@pytest.mark.parametrize(
    ("layout", "type", "size", "align"),
    [
        ("", "{ i8, i64 }", 12, 4),
        ("e-i64:64", "{ i8, i128 }", 24, 8),
        ("e-f80:32", "x86_fp80", 12, 4),
        ("e-f80:128", "[2 x x86_fp80]", 32, 16),
        ("e-p:16:8-i32:8", "{ i8, ptr, i32 }", 7, 1),
        ("e-p5:32:32", "{ ptr addrspace(5), i8 addrspace(5)* }", 8, 4),
        ("", "<{ i8, i32 }>", 5, 1),
        ("", "<3 x i32>", 16, 16),
        ("", "i24", 4, 4),
    ],
)
def test_sizes_come_from_the_data_layout(layout, type, size, align):
    found = Module(f'target datalayout = "{layout}"').layout
    assert (found.size(parse_type(type)), found.align(parse_type(type))) == (size, align)


@pytest.mark.parametrize(
    ("type", "older", "newer"),
    [
        ("float", "0x3FB99999A0000000", "1.000000e-01"),
        ("float", "0x7FF0000060000000", "+snan(0x3)"),
        ("float", "0xFFF8000000000000", "-qnan"),
        ("double", "0x3FD5555555555555", "f0x3FD5555555555555"),
        ("double", "0x8000000000000000", "-0.000000e+00"),
        ("half", "0xH3E00", "1.500000e+00"),
        ("x86_fp80", "0xK7FFF8000000000000000", "+inf"),
        ("fp128", "0xL999999999999999A3FFB999999999999", "1.000000e-01"),
        ("ppc_fp128", "0xM3FB999999999999ABC5999999999999A", "f0xBC5999999999999A3FB999999999999A"),
    ],
)
def test_releases_spell_one_float_in_two_ways(type, older, newer):
    code = read(f"@a = global {type} {older}\n@b = global {type} {newer}")
    assert contents(code, "a") == contents(code, "b") != bytes(len(contents(code, "a")))


def test_aliases_constructors_and_addresses_in_initialisers():
    code = read("""
        @llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [
            { i32, ptr, ptr } { i32 9, ptr @late, ptr null },
            { i32, ptr, ptr } { i32 1, ptr @other, ptr null }]
        @other = alias void (), ptr @early
        @a = global [4 x i16] zeroinitializer
        @p = global ptr getelementptr (i16, ptr @a, i64 3)
        declare void @late()
        define void @early() {
          ret void
        }""")
    assert code.constructors == [code.symbols["early"], code.symbols["late"]]
    assert code.constant(code.symbols["p"], 8) == code.symbols["a"] + 6
    assert list(code.externals.values()) == ["late"]


@pytest.mark.parametrize("command", ["clang++-14 -O0", "clang++-19 -O2"])
def test_a_module_of_cxx_is_read_with_its_lines(need, command):
    program, level = command.split()
    source = EXAMPLES / "reference_count.cpp"
    argv = [need(program), level, "-g", "-S", "-emit-llvm", source, "-o", "-"]
    code = read(subprocess.run(argv, capture_output=True, text=True, check=True).stdout)
    steps = (each for at in code.symbols.values() for block in code.function(at).blocks for each in block)
    places = [code.lines(each.address) for each in steps if "atomicrmw" in each.text]
    assert places and all(lines[0].file.endswith("atomic_base.h") for lines in places)
    assert any(lines[-1].file.endswith(source.name) for lines in places)


def test_bitcode_is_read_through_llvm_dis(need):
    bitcode = subprocess.run(
        [need("llvm-as-19")], input=MODULE.encode(), capture_output=True, check=True
    ).stdout
    assert contents(read(as_text(bitcode, "f.bc")), "a b;") == b'";\0'
    with pytest.raises(InputError, match=r"f\.bc: llvm-dis.* cannot read it"):
        as_text(bitcode[:100], "f.bc")
