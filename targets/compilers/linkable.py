"""Try whether a compiler's code links into a program for a machine."""

from targets.compilers.compile import attempt
from targets.compilers.compiler import PROBE_SECONDS, Compiler
from targets.compilers.diagnosis import Status
from targets.compilers.link import link
from targets.machines.machine import Machine


def require_linkable(compiler: Compiler, machine: Machine) -> None:
    """Raises ``EnvironmentFailure`` where there is no linker, or it finds that the ABIs differ."""
    compiled = attempt(compiler, "int main(void) { return 0; }\n", PROBE_SECONDS)
    if compiled.status is Status.OK:
        link([compiled.output], machine, compiler)
