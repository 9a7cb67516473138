"""Reading and printing C litmus tests."""

import random
import re
from pathlib import Path

import pytest

from litmus import limits
from litmus.condition import Quantifier, holds
from litmus.emit import emit
from litmus.errors import InputError
from litmus.files import MAX_BYTES
from litmus.syntax import find_tests, parse_expression, parse_test, print_c, read_test
from litmus.types import declare
from tests.samples import DATA, rows

SAMPLES = Path(__file__).with_name("samples")
HERD = (SAMPLES / "herd.litmus").read_text()
NAMES = ("herd", "integers", "objects", "control", "reals", "wholes", "places")


def litmus(body="", init="", condition="", parameters="atomic_int* x", prelude=""):
    """The init block is on line 2, the prelude on 3, the body on 5 and the condition on 7."""
    return f"C t\n{{ {init} }}\n{prelude}\nP0({parameters}) {{\n{body}\n}}\n{condition}\n"


def assert_prints_as_itself(test):
    again = parse_test(test.text)
    assert (again.text, again.locations, again.condition) == (test.text, test.locations, test.condition)


def test_herd_dialect():
    test = parse_test(HERD)
    assert (test.name, test.info) == ("MP+herd", (("Cycle", "Rfe PodRR Fre PodWW"),))
    assert test.description == "Message passing, as users of herd7 write it"
    assert test.variables == ("1:r0", "1:r1", "1:r2", "x", "y")
    assert test.condition.quantifier is Quantifier.NOT_EXISTS
    assert [line.strip() for line in print_c(test.threads[1].body).splitlines()[1:-1]] == [
        "int r1 = 0;",
        "int r2 = 7;",
        "int r0 = atomic_load_explicit(y, memory_order_acquire);",
        "if (r0 == 1) {",
        "r1 = *x;",
        "}",
    ]


def test_c4_and_herd_spell_the_same_test():
    c4 = "C t\n{ x = 0; }\nvoid\nP0(atomic_int *x)\n{\n int r0 = *x;\n}\nforall\n((x == 0 /\\ 0:r0 == 0))"
    assert parse_test(c4) == parse_test(litmus("int r0 = *x;", "", "forall [x]=0 /\\ P0:r0=0"))


@pytest.mark.parametrize(
    ("init", "parameters", "declared", "values"),
    [
        ("", "atomic_int* x", "_Atomic int x", (0,)),
        ("x = 010", "volatile int* x", "int x", (10,)),
        ("uint8_t x = -1", "uint8_t* x", "unsigned char x", (255,)),
        ("atomic_int x = ATOMIC_INIT(3)", "int* x", "_Atomic int x", (3,)),
        ("x = ATOMIC_VAR_INIT(3)", "atomic<int64_t>* x", "_Atomic long x", (3,)),
        (f"__uint128 x = {1 << 100}", "__uint128* x", "unsigned __int128 x", (1 << 100,)),
        ("int x[2][2] = {{1}, 3, 4}", "", "int x[2][2]", (1, 0, 3, 4)),
        ("int x[3]; x[1] = 2", "int* x", "int x[3]", (0, 2, 0)),
        ("x = y", "", "int *x", ("y",)),
        ("*x = &y", "", "int *x", ("y",)),
    ],
)
def test_initial_state(init, parameters, declared, values):
    test = parse_test(litmus(init=init, parameters=parameters))
    assert (declare(test.locations[0].type, "x"), test.locations[0].values) == (declared, values)
    assert_prints_as_itself(test)


@pytest.mark.parametrize(
    ("condition", "true_of"),
    [
        ("x=1 \\/ x=0 /\\ a[1]=1", {(1, 0), (1, 1), (0, 1)}),
        ("~(x=1) /\\ a[1]<>0", {(0, 1)}),
        ("x=1 => a[1]=1", {(0, 0), (0, 1), (1, 1)}),
        ("x=1 /\\ x=0 => a[1]=1", {(1, 0), (1, 1)}),
        ("x=[a[1]]", {(0, 0), (1, 1)}),
        ("a[1] != *x && x=1 || false", {(1, 0)}),
        ("x=1; with default: ~exists; tso: forall;", {(1, 0), (1, 1)}),
        ("a={0,1}", {(0, 1), (1, 1)}),
        ("a != {0, 1} /\\ x=0x1", {(1, 0)}),
        ("(false)\n<<\nshow 0\n>>", set()),
    ],
)
def test_condition(condition, true_of):
    test = parse_test(litmus(init="int a[2]", condition=f"exists {condition}"))
    states = {(x, a): {"x": x, "a[0]": 0, "a[1]": a} for x in (0, 1) for a in (0, 1)}
    assert {key for key, state in states.items() if holds(test.condition.proposition, state)} == true_of
    assert_prints_as_itself(test)


def test_two_registers_are_compared():
    test = parse_test(litmus("int r0, r1;", condition="exists (0:r0=P0:r1)"))
    assert [holds(test.condition.proposition, {"0:r0": 2, "0:r1": n}) for n in (0, 2)] == [False, True]
    assert test.variables == ("0:r0", "0:r1")
    assert_prints_as_itself(test)


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        ("\n{ ", "\nA remark that isn't quoted (* { *)\n{ "),
        ("exists", "final"),
        ("*x = 1;", "(* if (*x) { atomic_store(x, f(2)); } *) *x = 1;"),
        ("*x = 1;", "*x = __extension__ 1;"),
        ("; ;", "; __attribute__((fallthrough));"),
    ],
)
def test_another_spelling_reads_the_same(usual, other):
    text = litmus("switch (*x) { case 0: *x = 1; ; default: break; }", condition="exists (x=1)")
    assert usual in text and parse_test(text.replace(usual, other)) == parse_test(text)


def test_memory_regions_are_skipped():
    assert parse_test(litmus(condition="regions: x:PROP\nexists x=1")).variables == ("x",)


@pytest.mark.parametrize(
    "text",
    [
        "(a + b) * c",
        "a - (b - c)",
        "-(-a)",
        "(*p)++",
        "*p++",
        "(a = 1) ? b : c",
        "f((a, b), c)",
        "(a & b) == c",
    ],
)
def test_printing_keeps_the_parentheses_that_matter(text):
    assert print_c(parse_expression(text)) == text


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "empty"),
        ("AArch64 t\n{}\n", 1, "expected a C test"),
        ("C t\n\nP0() {}", 3, "expected the initial state"),
        ("C t\n{}\nP1() {}", 3, "no P0"),
        ("C t\n{}\n(* open\nP0() {}", 3, "never closed"),
        (litmus("int r0 = 1\nint r1;"), 5, "expected ';'"),
        (litmus("int r0 = ;"), 5, "syntax error"),
        (litmus("int r0 = 1 @ 2;"), 5, "'@'"),
        (litmus("int r0 = 09;"), 5, "octal"),
        (litmus("int r0 = 1.5 % 2;"), 5, "% cannot be applied to 'double'"),
        (litmus("int r0 = y;"), 5, "'y' is not declared"),
        (litmus("word r0;"), 5, "unknown type name 'word'"),
        (litmus("WRITE_ONCE(*x, 1);"), 5, "unknown function"),
        (litmus("atomic_store(x);"), 5, "takes 2 arguments"),
        (litmus("atomic_load_explicit(x, memory_order_release);"), 5, "not a valid order"),
        (litmus("int r0 = x;"), 5, "expected 'int'"),
        (litmus('getenv("??/");'), 5, "printable ASCII"),
        (litmus("goto end;"), 5, "no label"),
        (litmus('asm("nop");'), 5, "asm is not supported"),
        (litmus("[[maybe_unused]] int r0;"), 5, "[[ is not supported"),
        (litmus(prelude='#include "secret.h"'), 3, "not preprocessed"),
        (litmus(prelude="int system(char *);", body='system("ls");'), 5, "never defined"),
        (litmus(prelude="__attribute__((constructor)) void f(void) {}"), 3, "'constructor'"),
        (litmus(init="x = 1; x = 2"), 2, "two initial values"),
        (litmus(init="int a[1] = {1, 2}"), 2, "does not fit"),
        (litmus(init="long x"), 4, "mixed-size"),
        (litmus(condition="exists (x=1 /\\\nz=1)"), 8, "'z', which is not a location"),
        (litmus(condition="exists (3:r0=1)"), 7, "P3"),
        (litmus(condition="exists (0:int=1)"), 7, "name of a register"),
        (litmus(condition="exists (0:r0=x)"), 7, "write [x]"),
        (litmus(condition="exists (x=0 /\\\nx=[z])"), 8, "'z', which is not a location"),
        (litmus("typeof(*x) r0;"), 5, "typeof is not supported"),
        (litmus("int r0 = atomic_is_lock_free(x);"), 5, "depends on the target"),
        (litmus(condition="exists (x=1 /\\"), 7, "ends too soon"),
    ],
)
def test_an_error_gives_file_line_and_cause(text, line, cause):
    with pytest.raises(InputError, match=rf"^t\.litmus:{line}: .*{re.escape(cause)}"):
        parse_test(text, "t.litmus")


@pytest.mark.parametrize("effect", ["r++", "r = 1", "atomic_fetch_add(x, 1)"])
def test_an_expected_value_has_no_side_effect(effect):
    with pytest.raises(InputError, match="may drop the side effects"):
        parse_test(litmus(f"int r = 0; __builtin_expect(1, {effect});"))


PAST_A_LIMIT = {
    "size limit": litmus(" " * MAX_BYTES),
    "brackets are over the nesting limit": litmus("(" * 5000 + "1" + ")" * 5000 + ";"),
    "nesting limit of 128": litmus(condition="exists " + "(" * 5000 + "x=1" + ")" * 5000),
    "C is over the nesting limit": litmus("!" * 20000 + "1;"),
    "nesting limit of 300": litmus("1" + "+1" * 5000 + ";"),
    "100000 tokens": litmus(";" * limits.MAX_TOKENS),
    "32 threads": "C t\n{}\n" + "".join(f"P{n}() {{}}" for n in range(limits.MAX_THREADS + 1)),
    "1024 locations": litmus(init=";".join(f"v{n}" for n in range(limits.MAX_LOCATIONS))),
    "4096 entries": litmus(init="x;" * (limits.MAX_INITS + 1)),
    "128 undeclared": litmus("".join(f"q{n} = 1;" for n in range(limits.MAX_UNDECLARED + 1))),
    "line 5: .* 2000 operators": litmus("int a" + "[1]" * 20000 + ";"),
    "line 5: the C is over the nesting limit of 300 levels$": litmus("1" + "+1" * 400 + ";"),
    "line 5: the C is over": litmus("if (1);" + "else if (1);" * 6000),
    "type is over the nesting limit": litmus("int " + "*" * 40 + "p;"),
    "locations are over the limit": litmus(init="".join(f"long a{n}[4096];" for n in range(1000))),
    "variables are over the limit": litmus("".join(f"long a{n}[4096];" for n in range(200))),
    "4096 observed": litmus(condition=f"locations [{''.join(f'0:r{n};' for n in range(5000))}]"),
    "100 helpers": litmus(
        prelude="void f0();" + "".join(f"void f{n + 1}() {{f{n}();}}" for n in range(200)) + "void f0() {}"
    ),
    "array length": litmus(init="int a[1000000000]"),
    "object size limit": litmus(init="long a[4096][4096]"),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_a_limit_is_refused_by_name(limit):
    with pytest.raises(InputError, match=limit):
        parse_test(PAST_A_LIMIT[limit])


def test_input_at_the_nesting_limit_is_read_printed_and_emitted():
    depth = limits.MAX_NESTING - 1
    test = parse_test(litmus("if (*x) {" * depth + "*x = 1;" + "}" * depth))
    assert_prints_as_itself(test)
    assert emit(test, "t_").source.count("if (") == depth


def test_nested_addresses_are_typed_in_linear_time():
    body = "x = " + "(&" * 60 + "x" + "->next)[0]" * 60 + ";"
    test = parse_test(litmus(body, parameters="struct s* x", prelude="struct s { struct s *next; };"))
    assert emit(test, "t_").source.count("->next") == 60


SAVED = {
    "crlf": HERD.replace("\n", "\r\n").encode(),
    "cr": HERD.replace("\n", "\r").encode(),
    "tabs": HERD.replace("  ", "\t").replace("C MP", "C\tMP").encode(),
    "no-break spaces": HERD.replace("  ", "\xa0").encode(),
    "no final newline": HERD.rstrip().encode(),
    "curly quotes": HERD.replace('"M', "\u201cM").replace('it"', "it\u201d").encode(),
    "any script": HERD.replace("the data", "данные 数据 } \u2028 '").replace("within", "内 {").encode(),
    "byte order mark": HERD.encode("utf-8-sig"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(way, tmp_path):
    (path := tmp_path / "t.litmus").write_bytes(SAVED[way])
    assert read_test(path) == parse_test(HERD)


@pytest.mark.parametrize(("encoding", "line"), [("latin-1", 5), ("utf-16", 1), ("utf-16-le", 1)])
def test_a_file_that_is_not_utf8_is_refused_as_such(encoding, line, tmp_path):
    (path := tmp_path / "t.litmus").write_bytes(litmus("// données" if line > 1 else "").encode(encoding))
    with pytest.raises(InputError, match=f"t.litmus:{line}: the file is not UTF-8 text"):
        read_test(path)


def test_finding_tests(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("b.litmus", "sub/a.LITMUS", "._b.litmus", "notes.txt"):
        (tmp_path / name).touch()
    found = find_tests([tmp_path, tmp_path / "b.litmus", tmp_path / "gone"])
    assert [path.name for path in found] == ["b.litmus", "a.LITMUS", "gone"]
    with pytest.raises(InputError, match="gone: No such file"):
        read_test(found[-1])


@pytest.mark.parametrize("name", NAMES)
def test_samples_print_as_themselves(name):
    assert_prints_as_itself(read_test(SAMPLES / f"{name}.litmus"))


def test_reference_tests_print_as_themselves():
    for row in rows("drawn") + rows("reported"):
        assert_prints_as_itself(parse_test(row["text"]))
    for path in find_tests([DATA / "known-bugs"]):
        assert_prints_as_itself(read_test(path))


def mutants(seed, count):
    """Samples with a token or two dropped, replaced or added."""
    dice = random.Random(seed)
    samples = [re.findall(r"\w+\s*|\W\s*", (SAMPLES / f"{name}.litmus").read_text()) for name in NAMES]
    odd = ["\0", "é", "²", "٣", "\\", "'", '"', "(*", "/*", "9" * 50, "union ", "float ", "void ", "...", "#"]
    words = sorted({token for sample in samples for token in sample}) + odd
    for _ in range(count):
        tokens = list(dice.choice(samples))
        for _ in range(dice.choice((1, 1, 2))):
            at = dice.randrange(len(tokens))
            tokens[at : at + dice.randrange(3)] = dice.choices(
                dice.choice((words, tokens)), k=dice.randrange(2)
            )
        yield "".join(tokens)


def test_a_damaged_test_is_refused_with_a_line_or_else_read_whole():
    read = 0
    for text in mutants(seed=1, count=750):
        try:
            test = parse_test(text, "t.litmus")
        except InputError as error:
            assert error.file == "t.litmus" and 1 <= error.line <= text.count("\n") + 1, text
        else:
            read += 1
            assert_prints_as_itself(test)
            emit(test, "t_")
    assert 50 < read < 500
