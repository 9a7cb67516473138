"""One test serves every target of a campaign, and each must get its own bytes."""

import pytest

from harness.check.outline import outline
from litmus.emit import emit
from litmus.syntax import parse_test
from targets.arch import arch_named

TEXT = "C t\n{ k = 1.0; x = 1; }\nP0(long double* k, atomic_int* x) { atomic_store(x, *k); }\nlocations [x;]"


@pytest.mark.parametrize("other", ["x86-64", "ppc64le", "ppc64"])
def test_an_outlined_test_has_each_targets_long_double_and_byte_order(other):
    test, layouts = parse_test(TEXT), [arch_named(name).layout for name in ("aarch64", other)]
    images = [outline(test, "t0m_", each).emitted.images for each in layouts]
    assert images == [emit(test, "t0m_", target=each).images for each in layouts]
    assert images[0] != images[1]
