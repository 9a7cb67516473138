"""Hold a thread's function to what its caller expects of it after the return."""

from litmus.oracle.flow import Path
from litmus.unknown import Cause, Unknown
from targets.code.memory import Memory


def doubt_unrestored(memory: Memory, entry: Path) -> None:
    """``memory.path`` has returned. ``entry`` has the slots with which the function began."""
    slots, end = memory.slots, memory.path
    for name, (slot, bits, low) in memory.code.isa.convention.preserved.items():
        if (slot not in end.slots and slot not in entry.slots) or end.slots.get(slot) == entry.slots.get(
            slot
        ):
            continue
        now, then = slots.get(end, slot, low + bits), slots.held(entry, slot, low + bits)
        if now.node == then.node and now.bits == then.bits:
            continue
        differs = ~now.resize(low + bits).field(low, bits).equals(then.resize(low + bits).field(low, bits))
        reason = Unknown(Cause.UNDEFINED, f"the code may return without restoring {name}")
        memory.graph.doubt(memory.guards.both(end.guard, differs.truth), reason, goes_on=True)
