import json

import pytest

from c4py.logs import shown_states
from litmus.cat import load_model
from litmus.condition import holds
from litmus.oracle import outcomes
from litmus.syntax import parse_test, read_test


@pytest.mark.parametrize("name", ["drawn", "reported", "cpp-model"])
def test_the_states_are_the_recorded_ones(shared, name):
    rows = [json.loads(line) for line in (shared / "litmus" / f"{name}.jsonl").read_text().splitlines()]
    assert rows
    for row in rows:
        test = parse_test(row["text"], row["name"])
        shown = test.condition.shown_variables()
        for model in row.keys() & {"c11", "rc11"}:
            found, expected = outcomes(test, load_model(model)), row[model]
            assert found.racy == expected["racy"], (row["name"], model)
            if not found.racy:
                assert found.unknown is None, (row["name"], model)
                wanted = {tuple(state[variable] for variable in shown) for state in expected["states"]}
                assert set(shown_states(test.condition, found.states)) == wanted, (row["name"], model)


def test_the_c4_corpus_is_read_and_its_rc11_conditions_hold(shared):
    paths = sorted((shared / "litmus" / "c4-corpora").rglob("*.litmus"))
    assert len(paths) == 3106
    for path in paths:
        test = read_test(path)
        found = outcomes(test, load_model("rc11"))
        assert found.states and found.unknown is None, path
        if "rc11" in path.parts:
            assert not found.racy, path
            for state in found.states:
                assert holds(test.condition.proposition, dict(zip(test.variables, state, strict=True))), path
