"""The interestingness script with which C-Vise or llvm-reduce goes on reducing a compiler's crash or hang."""

import re
import shlex

from targets.compilers.batch import HANG_FACTOR
from targets.compilers.compile import compile_argv
from targets.compilers.compiler import Compiler
from targets.compilers.diagnosis import Status

SCRIPT = "interesting.sh"
_TIMED_OUT = 124
_CRASH_WORDS = "internal compiler error|bug report|stack dump|assertion"
_TEMPLATE = """\
#!/bin/sh
# Exits with 0 if {source}, in the current folder, still makes the compiler fail in the same way.
#
#   {usage}

said=$(timeout -k 5 {seconds:g} {command} 2>&1)
status=$?
{checks}
"""


def interestingness_script(
    compiler: Compiler, status: Status, title: str, messages: str, seconds: float
) -> str:
    if status is Status.TIMEOUT:
        checks = [f'[ "$status" -eq {_TIMED_OUT} ]']
    else:
        # A title is tidied, but those of its words that the compiler said tell this crash from another.
        words = dict.fromkeys(word for word in re.findall(r"[A-Za-z_][\w-]{2,}", title) if word in messages)
        said = ["grep -Eqi " + shlex.quote(_CRASH_WORDS)] if re.search(_CRASH_WORDS, messages, re.I) else []
        said += [f"grep -Fq -e {shlex.quote(word)}" for word in words]
        checks = [f"""printf '%s\\n' "$said" | {each} || exit 1""" for each in said]
        checks.append(
            f'[ "$status" -ne 0 ] && [ "$status" -ne {_TIMED_OUT} ]' if said else '[ "$status" -gt 128 ]'
        )
    command = shlex.join(compile_argv(compiler, compiler.source, "test.o"))
    if compiler.takes_ir:  # llvm-reduce names each candidate
        command = f'"${{1:-{compiler.source}}}"'.join(command.rsplit(compiler.source, 1))
    return _TEMPLATE.format(
        source=compiler.source,
        usage=f"llvm-reduce --test=./{SCRIPT} {compiler.source}"
        if compiler.takes_ir
        else f"cvise ./{SCRIPT} {compiler.source}",
        seconds=seconds * (HANG_FACTOR if status is Status.TIMEOUT else 1),
        command=command,
        checks="\n".join(checks),
    )
