"""An initialiser that is read gives each scalar the value that a compiler gives it."""

import contextlib
import random
import subprocess

import pytest

from litmus.errors import InputError
from litmus.syntax import parse_test
from litmus.types import Array, Struct, fields

PRELUDE = """
struct pair { int a; short b; };
struct bits { unsigned f : 7; int : 3; int g : 9; int : 0; char h; };
struct nest { struct pair p; int v[2]; struct bits q; struct pair w[2]; };
struct one { int only[1]; };
"""
DECLARATORS = ("int @", "int @[3]", "int @[2][2]", "int @[][2]", "struct pair @[]", "struct bits @[2]")
DECLARATORS += ("struct pair @", "struct nest @", "struct nest @[2]", "struct one @[2]")
SOURCE = "struct pair other = {61, 62};"


def thread(body, init=""):
    return parse_test(f"C t\n{{ {init} }}\n{PRELUDE}\nP0() {{ {SOURCE} {body} }}")


def parts(ctype):
    if isinstance(ctype, Array):
        return [(f"[{index}]", ctype.element) for index in range(ctype.length)]
    return [(f".{each.name}", each.type) for each in ctype.members] if isinstance(ctype, Struct) else []


def random_list(rng, ctype, depth=0):
    items = []
    for index in range(rng.randint(1, 4 if parts(ctype) else 1)):
        own = parts(ctype)
        designator, target = "", own[index % len(own)][1] if own else ctype
        if rng.random() < 0.3:
            target = ctype
            while parts(target) and (not designator or rng.random() < 0.5):
                step, target = rng.choice(parts(target))
                designator += step
        if depth < 3 and rng.random() < (0.5 if parts(target) else 0.05):
            value = random_list(rng, target, depth + 1)
        else:
            value = "other" if rng.random() < 0.08 else str(rng.randint(1, 60))
        items.append(f"{designator} = {value}" if designator else value)
    return f"{{{', '.join(items)}}}"


def values_read(test):
    variable = test.typed.threads[0].outermost["v"]
    found = dict.fromkeys((field.path for field in fields(variable.type)), 0)
    for part, value in test.typed.initials[variable.decl]:
        if isinstance(part.type, Struct):
            found |= {f"{part.name}.a": 61, f"{part.name}.b": 62}
        else:
            found[part.name] = int(value.value)
    return variable.type.size, found


def accepted(seed, count):
    """Each declaration that is read, with the size of its object and the values of its scalars."""
    rng = random.Random(seed)
    shapes = {
        text: thread(f"{text.replace('@', 'v').replace('[]', '[3]')};").typed.threads[0].outermost["v"].type
        for text in DECLARATORS
    }
    for _ in range(count):
        text = rng.choice(DECLARATORS)
        declaration = f"{text.replace('@', 'v')} = {random_list(rng, shapes[text])};"
        with contextlib.suppress(InputError):
            yield declaration, *values_read(thread(declaration))


@pytest.fixture(scope="module")
def cases():
    return list(accepted(seed=1, count=400))


def assert_compiler_agrees(compiler, cases, folder):
    blocks = [
        f"{{ {declaration} if (sizeof v != {size}"
        + "".join(f" || v{path} != {value}" for path, value in values.items())
        + f') puts("{declaration}"); }}\n'
        for declaration, size, values in cases
    ]
    source = f"int puts(const char *);{PRELUDE}int main(void) {{ {SOURCE}\n{''.join(blocks)} }}\n"
    command = [compiler, "-std=c11", "-pedantic-errors", "-xc", "-", "-o", folder / "t"]
    built = subprocess.run(command, input=source, text=True, capture_output=True)
    assert built.returncode == 0, built.stderr[-3000:]
    assert subprocess.run([folder / "t"], text=True, capture_output=True, check=True).stdout == ""


@pytest.mark.parametrize("compiler", ["gcc", "clang-14"])
def test_random_initialisers_mean_what_they_do_to_a_compiler(compiler, cases, need, tmp_path):
    assert len(cases) > 120
    assert_compiler_agrees(need(compiler), cases, tmp_path)


def test_the_initial_state_reads_them_alike(cases):
    for declaration, _, values in cases[::3]:
        if "other" not in declaration:
            assert thread("", declaration).locations[0].values == tuple(values.values()), declaration


@pytest.mark.parametrize(
    ("declaration", "cause"),
    [
        ("int v[2] = {1, 2, 3};", "does not fit"),
        ("int v = {1, 2};", "does not fit"),
        ("int v[2] = {{{1}}};", "must hold one value"),
        ("int v[2] = {[2] = 1};", "names no part"),
        ("int v[2] = 1;", "needs a list"),
        ('char v[4] = "abc";', "needs a list"),
        ('char v[1][4] = {"abc"};', "string cannot"),
        ("int n = 0; int v[1] = {n++, [0] = 2};", "sets .0. twice"),
        ("struct nest v = {.p.b = 1, .p = {2}};", "sets .p twice"),
        ("struct nest v = {.p = other, .p.a = 2};", "sets .p twice"),
        ("struct pair v[] = {[0].a = 1, {2}};", "give the array's length"),
        ("struct { int a; } v;", "at file scope"),
        ("int v = ATOMIC_FLAG_INIT;", "only initialise an atomic_flag"),
        ("atomic_flag v[1][2] = {ATOMIC_FLAG_INIT, ATOMIC_FLAG_INIT};", "only initialise an atomic_flag"),
        ("int v[2] = {1, v[0]};", "own initialiser"),
    ],
)
def test_a_doubtful_initialiser_is_refused(declaration, cause):
    with pytest.raises(InputError, match=cause):
        thread(declaration)
