"""Litmus tests that several suites use."""

import json
from pathlib import Path

from targets.arch import arch_named

DATA = Path(__file__).with_name("data")

#: ``write`` is a function that stores, or one that exchanges.
STORE_BUFFERING = """C {name}
{{ x = 0; y = 0; }}
P0(atomic_int* x, atomic_int* y) {{
  {write}(x, 1, memory_order_seq_cst);
  int r0 = atomic_load_explicit(y, memory_order_seq_cst);
}}
P1(atomic_int* x, atomic_int* y) {{
  {write}(y, 1, memory_order_seq_cst);
  int r0 = atomic_load_explicit(x, memory_order_seq_cst);
}}
exists (0:r0=0 /\\ 1:r0=0)
"""


def rows(name):
    """Those of ``tests/data/litmus/NAME.jsonl``."""
    return [json.loads(line) for line in (DATA / "litmus" / f"{name}.jsonl").read_text().splitlines()]


#: Tests of one feature use these, which have GCC and a C library in CI. ``test_every_target`` has the rest.
HOSTED_ARCHS = tuple(map(arch_named, ("x86-64", "aarch64", "ppc64le", "riscv64")))
