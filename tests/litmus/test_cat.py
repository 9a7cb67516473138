"""The cat language: what it means, and how it refuses."""

import codecs
import random
import re

import pytest

from litmus.cat import built_in_models, load_model
from litmus.cat.loader import MODELS
from litmus.errors import InputError
from litmus.oracle import outcomes
from litmus.syntax import parse_test

SB = parse_test("""C SB
{}
P0(atomic_int* x, atomic_int* y) {
  atomic_store_explicit(x, 1, memory_order_relaxed);
  int r0 = atomic_load_explicit(y, memory_order_relaxed);
}
P1(atomic_int* x, atomic_int* y) {
  atomic_store_explicit(y, 1, memory_order_relaxed);
  int r0 = atomic_load_explicit(x, memory_order_relaxed);
}
exists (0:r0=0 /\\ 1:r0=0)
""")
TWO_ADDS = parse_test("""C adds
{}
P0(atomic_int* x) { atomic_fetch_add_explicit(x, 1, memory_order_relaxed); }
P1(atomic_int* x) { atomic_fetch_add_explicit(x, 2, memory_order_relaxed); }
exists (x=3)
""")
SEQUENTIAL = {(0, 1), (1, 0), (1, 1)}


@pytest.fixture
def model(tmp_path):
    def load(text, name="my.cat"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_model(tmp_path / name)

    return load


@pytest.mark.parametrize(
    "text",
    [
        "acyclic po | rf | co | fr",
        'SC "a title"\ninclude "cos.cat"\nlet com = rf | co | fr\nacyclic po | com as sc\nshow com',
        "irreflexive (po | rf | co | rf^-1; co)+",
        "let r = po | rf | co | fr\nirreflexive r; r*",
        "let r = po | rf | co | fr\nempty r+ & id",
        "let r = po | rf | co | fr\nempty domain(r+ & id)",
        "let rec r = po | rf | co | fr | r; r\nirreflexive r",
        "let rec a = po | b; a and b = rf | co | fr | a | b; b\nirreflexive b",
        "let either(a, b) = a | b\nacyclic either(po, either(rf, either(co, fr)))",
        "let with_po r = let p = po in p | r\nacyclic with_po (rf | co | fr)",
        "let f = fun r -> r | fr\nacyclic f(po | rf)",
        "acyclic po & (W * R) | fre",
        "acyclic [W]; po; [~W] | fr \\ int",
        "acyclic WR(po) | (try missing with fr)",
        "procedure ordered(r) = acyclic po | r end\ncall ordered(fr) as sc",
        'if "variant" acyclic po else acyclic po | fr end',
        'acyclic po | (if not ("a" || "b") && not "c" then fr else 0)',
        "let rec r = po | fr | r; r when irreflexive r as sc",
        "forall r in {rf, fr} do acyclic po | r end",
        "with r from map (fun r -> r | po) {fr}\nacyclic r",
        "let rec all s = match s with || {} -> 0 || r ++ s -> r | all s end\nacyclic all (po ++ {rf} | {fr})",
        "enum strength = 'weak || 'strong\n"
        "forall s in strength do match s with 'strong -> acyclic po | fr || _ -> acyclic po end end",
        'include "cross.cat"\nwith order from generate_cos(co0)\nacyclic po | rf^-1; order',
        "(* a (* nested *) comment *) acyclic po | fr // another\n# and another",
    ],
)
def test_each_way_to_say_sequential_consistency(model, text):
    assert outcomes(SB, model(text)).states == SEQUENTIAL


@pytest.mark.parametrize(
    "text", ["Title", "acyclic po-loc | fr", "acyclic po; rf | fr", "acyclic po \\ po & po | fr", "~empty po"]
)
def test_models_that_allow_store_buffering(model, text):
    assert outcomes(SB, model(text)).states == SEQUENTIAL | {(0, 0)}


def test_flags_and_undefined_behaviour_forbid_nothing(model):
    found = outcomes(SB, model("flag ~acyclic po | fr as weak\nflag ~empty F as fenced"))
    assert (len(found.states), found.flags, found.racy) == (4, ("weak",), False)
    assert outcomes(SB, model("undefined_unless acyclic po | fr")).racy


@pytest.mark.parametrize(
    "atomicity",
    ["empty rmw & (fre; coe)", "irreflexive fr; co", 'include "c11_cos.cat"\nirreflexive [R & W]; fr; mo'],
)
def test_updates_as_halves_or_as_whole_events(model, atomicity):
    assert outcomes(TWO_ADDS, model(f"{atomicity}\nacyclic po | rf | co | fr")).states == {(3,)}


def test_an_assertion_that_fails_is_a_flag(model):
    found = outcomes(SB, model("assert empty F as unfenced\nassert acyclic po | fr as strong"))
    assert (len(found.states), found.flags) == (4, ("strong",))


@pytest.mark.parametrize(
    ("text", "finals"),
    [
        ("with co from generate_cos(co0)", {(1,), (2,)}),
        ("with co from generate_cos(co0 | po)", {(2,)}),
        ('include "cos-opt.cat"', {(2,)}),
    ],
)
def test_coherence_extends_the_order_that_a_model_gives(model, text, finals):
    test = parse_test(
        "C t\n{}\nP0(atomic_int* x) { *x = 1; *x = 2; }\nP1(atomic_int* x) { int r = *x; }\nexists (x=1)"
    )
    assert outcomes(test, model(text)).states == finals


def test_a_whole_update_does_not_read_from_itself(model):
    test = parse_test("C t\n{}\nP0(atomic_int* x) { int r = atomic_exchange(x, 1); }\nexists (0:r=1)")
    assert outcomes(test, model("acyclic po")).states == {(0,)}


def test_includes_are_found_beside_the_file_or_built_in_and_read_once(model, tmp_path):
    (tmp_path / "part.cat").write_text('include "my.cat"\nlet cycle = po | fr')
    assert outcomes(SB, model('include "part.cat"\nacyclic cycle')).states == SEQUENTIAL
    assert outcomes(SB, model('include "c11.cat"\nacyclic hb | eco', "more.cat")).states == SEQUENTIAL


def test_a_file_named_as_one_of_herds_is_the_users_own_if_it_is_there(model, tmp_path):
    text = 'include "filters.cat"\ninclude "fences.cat"\nacyclic AA(po) | fr'
    assert outcomes(SB, model(text)).states == SEQUENTIAL
    (tmp_path / "fences.cat").write_text("let AA(r) = 0")
    assert outcomes(SB, model(text, "other.cat")).states > SEQUENTIAL


def test_a_changed_file_is_read_again(model):
    assert model("acyclic po").digest != model("acyclic po | fr").digest


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace(" ", "\t").rstrip().encode(),
        lambda text: f"{text}(* 記憶モデル, модель *)".encode(),
    ],
)
def test_files_read_the_same_however_they_were_saved(model, save):
    saved = model(save((MODELS / "sc.cat").read_text()))
    assert [check.name for check in saved.checks] == ["sequential", "atomicity", "race"]
    assert outcomes(SB, saved).states == SEQUENTIAL


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("with co from generate_orders(W & SC, co0)", "unsupported construct: `with ... from` orders"),
        ("with co from generate_cos(0)", "unsupported construct: `with ... from` orders"),
        ("with r from {po, rf}", "unsupported construct: `with ... from` a set of 2"),
        ("with s from linearisations(SC, po)", "unsupported construct: herd7's function `linearisations`"),
        ("let s = match W with || {} -> 0 || e ++ s -> s end", "unsupported construct: `match` on a set"),
        ("let s = match 'a with 'b -> 0 end", "no case of this `match` fits"),
        ("forall e in W do acyclic po end", "unsupported construct: `forall` over a set"),
        ("instructions R[{'once}]", "unsupported construct: `instructions`"),
        ("let r = if po = rf then po else rf", "unsupported construct: `if` on anything but a variant"),
        ("acyclic {po, rf}", "not a set with listed elements"),
        ("let rec f(r) = f(r) acyclic f(po)", "nesting limit of 100"),
        ("let rec r = po \\ r", "unsupported construct: recursive `r`"),
        ("acyclic hbb", "`hbb` is not defined"),
        ("acyclic W", "`acyclic` needs a relation, not a set"),
        ("let r = W; po", "`;` needs a relation, not a set"),
        ("let r = po rf", "is an operator missing?"),
        ('include "absent.cat"', "cannot find the included file 'absent.cat'"),
        ("acyclic po $ rf", "unexpected character '$'"),
        ("acyclic (po |", "ends in the middle of a statement"),
        ("(* open", "this comment never ends"),
        ("acyclic " + "(" * 5000 + "po" + ")" * 5000, "nesting limit of 100"),
        ("acyclic " + "; ".join(["po"] * 500), "nesting limit of 150"),
        ("let f g = g g let r = f f", "nesting limit of 100"),
        ("let f r = r " + "let f r = f(r) | f(r) " * 20 + "acyclic f(po)", "expansion limit"),
    ],
    ids=lambda value: value[:24],
)
def test_errors_name_the_file_the_line_and_the_cause(model, text, cause):
    with pytest.raises(InputError) as raised:
        model(f'"title"\nlet fine = po\n{text}')
    assert cause in raised.value.cause
    assert (raised.value.file.endswith("my.cat"), raised.value.line) == (True, 3)


def test_a_missing_model_lists_the_built_in_ones():
    with pytest.raises(InputError, match="c11, rc11, sc"):
        load_model("c12")


def test_a_huge_file_and_an_empty_one_are_refused(model):
    with pytest.raises(InputError, match="empty"):
        model("\n")
    with pytest.raises(InputError, match="size limit"):
        model(" " * (2 << 20))


def test_damaged_models_raise_only_our_error(model):
    rng = random.Random(1)
    texts = [(MODELS / f"{name}.cat").read_text() for name in built_in_models()]
    texts.append("procedure p(a, b) = empty a \\ b end let f x = fun y -> try x with y call p(f po rf, {})")
    samples = [re.findall(r"\w+|\s+|.", re.sub(r"(?s)\(\*.*?\*\)", "", text)) for text in texts]
    extra = 'rec and in if "v" then else end begin , _ 0 () (* *) ^-1 ~ include flag show é \0'
    extra += " match || ++ -> 'tag forall do from when assert enum { } && not"
    words = sorted({word for sample in samples for word in sample}) + extra.split() * 3
    refused = 0
    for number in range(500):
        tokens = list(rng.choice(samples))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(tokens))
            tokens[at : at + rng.randrange(3)] = [f" {word} " for word in rng.sample(words, rng.randrange(3))]
        try:
            model("".join(tokens), f"{number}.cat")
        except InputError as error:
            assert error.file and error.line, error
            refused += 1
    assert 100 < refused < 490
