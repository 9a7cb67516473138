"""Why a state is allowed or forbidden: the axiom, its cycle, and the pictures."""

import itertools
import json
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from litmus.cat import load_model
from litmus.condition import Equals, all_of
from litmus.explain import Answer, as_dot, as_svg, as_text, explain_test
from litmus.oracle import outcomes
from litmus.syntax import parse_test
from tests.samples import rows

SB = ("store(x, 1, SC); int a = load(y, SC);", "store(y, 1, SC); int a = load(x, SC);")
MP = ("store(x, 1, RLX); store(y, 1, REL);", "int a = load(y, ACQ); int b = load(x, RLX);")


def why(test, state, model="c11"):
    wanted = all_of(map(Equals, test.variables, state))
    return explain_test(parse_test(test.text), test.text, load_model(model), wanted)


def chains(found):
    return {
        breach.axiom.name: [sorted(edge.name for edge in chain.edges) for chain in breach.chains]
        for breach in found.witness.breaches
    }


@pytest.mark.parametrize(
    ("threads", "show", "state", "broken"),
    [
        (SB, "0:a 1:a", (0, 0), {"seq-cst": [["fr", "fr", "po", "po"]]}),
        (MP, "1:a 1:b", (1, 0), {"coherence": [["fr", "po", "po", "rf"]]}),
        (("store(x, 1, RLX); int a = load(x, RLX);",), "0:a", (0,), {"coherence": [["fr", "po"]]}),
        (("add(x, 1, RLX);", "add(x, 1, RLX);"), "x", (1,), {"atomicity": [["rmw"], ["co", "fr"]]}),
    ],
)
def test_a_forbidden_state_comes_with_its_axiom_and_cycle(write, threads, show, state, broken):
    found, picture = why(write(*threads, show=show), state)
    assert (found.answer, found.witness.state, chains(found)) == (Answer.FORBIDDEN, state, broken)
    assert f"'{next(iter(broken))}'" in as_text(picture)


def test_an_allowed_state_comes_with_its_execution(write):
    found, picture = why(write(*MP, show="1:a 1:b"), (1, 1))
    assert (found.answer, chains(found)) == (Answer.ALLOWED, {})
    assert {(a.relation, a.source, a.target) for a in picture.arrows} == {("rf", "a", "d"), ("rf", "b", "c")}
    assert picture.columns[1].rows[0].action == "R acq y=1"
    assert "atomic_load_explicit(y" in picture.columns[1].rows[0].code


def test_a_value_that_nothing_writes_has_no_execution(write):
    found, _ = why(write(*MP, show="1:a"), (9,))
    assert (found.answer, found.witness) == (Answer.FORBIDDEN, None)


def test_a_bound_leaves_the_answer_open(write):
    test = write("int n = 0; while (!load(x, RLX)) n++;", "store(x, 1, RLX);", show="0:n")
    assert [why(test, (n,))[0].answer for n in (1, 5000)] == [Answer.ALLOWED, Answer.UNKNOWN]


def test_undefined_behaviour_leaves_the_answer_open(write):
    found, _ = why(write("int a = 1 / load(x, RLX);", "store(x, 1, RLX);", show="0:a"), (7,))
    assert (found.answer, "division by zero" in found.reason) == (Answer.UNKNOWN, True)


def test_a_cycle_is_traced_through_a_recursive_definition(write, model_file):
    model = model_file("let rec order = po | rf | co | fr | order; order\nirreflexive order as sc")
    assert chains(why(write(*SB, show="0:a 1:a"), (0, 0), model)[0]) == {"sc": [["fr", "fr", "po", "po"]]}


def test_explanations_agree_with_the_oracle():
    """The explainer evaluates the model by itself, so this checks the engine too."""
    for row in rows("drawn")[::10]:
        test = parse_test(row["text"])
        allowed = outcomes(test, load_model("c11"))
        if allowed.racy:
            continue
        mixed = itertools.product(*(sorted(set(values)) for values in zip(*allowed.states, strict=True)))
        for state in itertools.islice(mixed, 6):
            found, _ = why(test, state)
            assert (found.answer is Answer.ALLOWED) == (state in allowed.states), (test.name, state)
            if found.witness:
                assert bool(found.witness.breaches) == (state not in allowed.states), (test.name, state)


def test_names_stay_text_in_dot_and_svg(write, need):
    name = '<script>"a\\&amp;$(x)'
    _, picture = why(replace(write(*SB, show="0:a 1:a"), name=name), (0, 0))
    drawn = subprocess.run([need("dot"), "-Tsvg"], input=as_dot(picture), capture_output=True, text=True)
    for svg in (as_svg(picture), drawn.stdout):
        texts = [element.text for element in ElementTree.fromstring(svg).iterfind(".//{*}text")]
        assert any(text.startswith(name) for text in texts)
        assert "fr" in texts


@pytest.mark.parametrize(
    ("state", "status", "said"),
    [
        ("0:a=0; 1:a=0;", 0, "c11 forbids"),
        ('{"0:a": 0, "1:a": 1}', 0, "c11 allows"),
        ("0:a=0 /\\ [x]=1", 0, "c11 allows"),
        ("0:a=0 1:a=0", 0, "c11 forbids"),
        ("0:a=1:a /\\ 0:a!=[x]", 0, "c11 forbids 0:a=0 /\\ 1:a=0"),
        ("0:b=0", 2, "P0 has no register b"),
        ("q=1", 2, "'q'"),
        ("{oops", 2, "not JSON"),
    ],
)
def test_the_command_takes_a_state_as_c4py_prints_it(write, tmp_path, state, status, said):
    path = tmp_path / "sb.litmus"
    path.write_text(write(*SB, show="0:a 1:a").text)
    command = [sys.executable, "-m", "c4py", "explain", path, "--state", state]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status
    assert said in done.stdout + done.stderr


def explained(tmp_path, text, *options):
    (path := tmp_path / "t.litmus").write_text(text)
    command = [sys.executable, "-m", "c4py", "explain", path, "--json", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    record = json.loads(done.stdout)
    assert done.returncode == (3 if record["answer"] == "unknown" else 0)
    return record


def test_a_reason_gives_the_line_of_the_users_file(tmp_path):
    text = "C t\n{}\nP0(int* x) { int a = 1 / *x; }\nexists (0:a=5)"
    assert explained(tmp_path, text)["reason"].startswith("line 3: ")


def test_the_command_takes_assembly(tmp_path):
    text = """AArch64 SB
{ 0:X1=x; 0:X3=y; 1:X1=y; 1:X3=x; }
 P0          | P1          ;
 MOV W0,#-1  | MOV W0,#-1  ;
 STR W0,[X1] | STR W0,[X1] ;
 LDR W2,[X3] | LDR W2,[X3] ;
exists (0:X2=1:X2 /\\ 0:X2=0)"""
    assert explained(tmp_path, text)["answer"] == "allowed"
    assert explained(tmp_path, text, "--model", "sc")["broken"] == ["sequential"]
    found = explained(tmp_path, text, "--state", "0:W2=-1; 1:W2=0")
    assert (found["answer"], found["state"]) == ("allowed", {"0:X2": -1, "1:X2": 0})


def actions(text, state):
    _, picture = why(parse_test(f"C t\n{text}"), state)
    return [row.action for column in picture.columns for row in column.rows], picture.notes


def test_floating_values_and_records_are_shown_as_c_spells_them():
    shown, _ = actions(
        """{ _Atomic struct s x = {1, {-2, 3}, 0.5}; }
        struct s { char a; short b[2]; float c; };
        union u { char narrow; int wide; };
        P0(_Atomic struct s* x, _Atomic union u* y, _Atomic double* z) {
          struct s r = *x;
          *y = (union u){.narrow = 7};
          *z = r.c * 5;
        }
        locations [z]""",
        ("2.5",),
    )
    assert shown == ["R sc x={1, {-2, 3}, 0.5} (initial)", "W sc y={.narrow = 7}", "W sc z=2.5"]


def test_allocated_and_lent_objects_have_names_and_only_the_end_of_a_lifetime_shows():
    shown, notes = actions(
        """{ }
        P0(int* _Atomic* p) { int* q = malloc(4); *q = 3; *p = q; int v = *q; *p = &v; *p = 0; free(q); }
        locations [0:v]""",
        (3,),
    )
    assert {"W na heap1=3", "W sc p=&heap1", "W sc p=&P0:v", "W na heap1 ends"} <= set(shown)
    assert not any("alive" in each for each in shown)
    assert notes == ("heap1 is memory from malloc in P0",)
