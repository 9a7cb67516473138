"""Keeps an emulator's own faults from being blamed on the compiler."""

import functools
from dataclasses import replace

from harness.results import Limits
from targets import LinkError, Machine, link, trusted_object

# Exits with 1 if a 16-byte compare-exchange never succeeds, as POWER's stqcx. never does in qemu 7.2.
_WIDE_UPDATE = """
__int128 wide = -1;
int main(void) {
    __int128 seen = -1;
    for (int tries = 0; tries < 1000; tries++)
        if (__atomic_compare_exchange_n(&wide, &seen, 1, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return 0;
    return 1;
}
"""


def limits_on(machine: Machine, limits: Limits) -> Limits:
    """An emulator gets one core. On two, qemu lets AArch64's ``ldar`` overtake ``stlr``, and so shows states
    that the real processor cannot."""
    return replace(limits, cores=1) if machine.facts().emulated else limits


@functools.cache
def breaks_wide_atomics(machine: Machine) -> bool:
    if not machine.facts().emulated:
        return False
    try:
        probe = link([trusted_object(machine, _WIDE_UPDATE)], machine)
    except LinkError:
        return False
    return machine.run(["./probe"], inputs={"probe": probe}).status == 1
