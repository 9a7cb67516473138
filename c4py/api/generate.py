"""``generate``: tests that a model only just constrains."""

from c4py.api import arguments
from c4py.api.arguments import StrPath
from c4py.api.errors import environment_failures
from c4py.api.results import Test
from litmus import generator
from litmus.capabilities import Capabilities
from litmus.cat import load_model
from litmus.errors import InputError
from litmus.generator.suite import MAX_EVENTS, MAX_THREADS


def generate(
    *,
    model: StrPath = "c11",
    events: int = 6,
    threads: int = 4,
    count: int | None = None,
    seed: int = 0,
    against: StrPath | None = None,
    variants: bool = False,
    int128: bool = False,
    sweep: bool = False,
) -> list[Test]:
    """Tests that ``model`` only just constrains, each with a ``forall`` of every allowed state.

    ``events``, ``threads`` and ``count`` are upper bounds. With ``sweep``, each test has one operation.
    """
    variants, int128 = arguments.switch("variants", variants), arguments.switch("int128", int128)
    if arguments.switch("sweep", sweep) and (variants or against is not None):
        raise InputError("sweep=True goes with neither variants nor against")
    if int128 and not (variants or sweep):
        raise InputError("int128=True needs variants=True or sweep=True")
    with environment_failures():
        request = generator.Suite(
            arguments.model("model", model),
            arguments.integer("events", events, 2, MAX_EVENTS),
            arguments.integer("threads", threads, 2, MAX_THREADS),
            None if count is None else arguments.integer("count", count),
            arguments.seed(seed),
            None if against is None else arguments.model("against", against),
            Capabilities(atomic128=int128) if variants else None,
        )
        if sweep:
            tests = generator.swept(load_model(request.model), request.seed, request.count, int128)
        else:
            tests = generator.generate(request)
        return [Test(name=each.test.name, text=each.test.text) for each in tests]
