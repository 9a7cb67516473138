"""The command line: find a command, and turn whatever ends it into a message and an exit status."""

import contextlib
import gc
import importlib
import io
import os
import signal
import sys
import time
from collections.abc import Sequence
from types import FrameType
from typing import TYPE_CHECKING, NoReturn

import click

from c4py.cli.status import Status
from c4py.system.signals import SIGNALS, Stopped
from litmus.errors import EnvironmentFailure, InputError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

#: Each is ``command`` in the module of its name under ``c4py.cli``, and returns a ``Status``.
#: The summaries stand here so that ``--help`` imports none of them.
COMMANDS = {
    "fuzz": "Run a campaign: generate, grow, compile, run and judge.",
    "run": "Compile tests with one command and run them under stress.",
    "check": "Compile tests and explore all that their machine code may do.",
    "outcomes": "List every final state that a model allows.",
    "explain": "Draw why a model allows or forbids a state.",
    "generate": "Write tests that a model only just constrains.",
    "transform": "Grow tests without adding an outcome.",
    "findings": "List a campaign's findings.",
    "suppress": "Keep a finding's fault quiet in later campaigns.",
    "report": "Write a campaign as one HTML page, and as JUnit XML.",
    "replay": "Reproduce a finding, or confirm its fix.",
    "reduce": "Shrink a finding, a failing test, or C, C++ or IR that shows a fault.",
    "bisect": "Name the first bad compiler, and the optimisation to blame.",
    "isolate": "Rank the compiler's source files and functions to blame.",
    "evaluate": "Score isolation on bugs whose faulty files are known.",
    "bias": "Measure how the order of its input sways a language model.",
    "toolchain": "Build a compiler with mutants or coverage in it.",
    "mutants": "Run a campaign against each fault seeded in a compiler.",
    "mappings": "Show what each atomic operation compiles to.",
    "doctor": "Show what works on this machine.",
    "init": "Write a starter config.",
}
_QUOTING = 'A compiler\'s flags go in quotes with its name, as in --cc "gcc -O2".'


def _load(name: str) -> click.Command:
    """Modules live to the end, so the collector need not walk them: not now, nor in a worker, nor at exit."""
    gc.disable()
    try:
        command: click.Command = importlib.import_module(f"c4py.cli.{name}").command
    finally:
        gc.freeze()
        gc.enable()
    return command


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if ctx.resilient_parsing:  # a shell asks for completions
            from c4py.cli.completion import completing

            return completing(_load(cmd_name)) if cmd_name in COMMANDS else None
        if cmd_name in COMMANDS:
            return _load(cmd_name)
        from difflib import get_close_matches

        near = get_close_matches(cmd_name, COMMANDS, n=1)
        ctx.fail(f"No such command {cmd_name!r}." + (f" Did you mean {near[0]!r}?" if near else ""))

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        names = [name for name in COMMANDS if name.startswith(incomplete)]
        options = click.Command.shell_complete(self, ctx, incomplete)
        return [CompletionItem(name, help=COMMANDS[name]) for name in names] + options

    def invoke(self, ctx: click.Context) -> object:
        ctx.obj = time.monotonic()  # before the command is imported, which counts toward its --time
        try:
            status = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            # click would exit with 1, which here means a finding.
            raise Stopped(signal.SIGPIPE) from None
        return status


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="c4py", prog_name="c4py", message="%(prog)s %(version)s")
def group() -> None:
    """Test how C compilers translate atomics.

    Start with `c4py doctor`, and then `c4py fuzz`. Each command has its own --help.

    Exit status: 0 judged and passed, 1 a finding, 2 bad input or usage, 3 nothing could be judged.
    """


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for number in SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, _stop)
    # Commands make syntax trees by the thousand, which the collector would otherwise walk again and again.
    gc.set_threshold(20_000)
    status = _status_of(arguments)
    try:
        sys.stdout.flush()
    except OSError:
        # Python would try again on the way out, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


def _stop(number: int, frame: FrameType | None) -> None:
    raise Stopped(number)


def _status_of(arguments: Sequence[str] | None) -> int:
    try:
        return int(group.main(arguments, prog_name="c4py", standalone_mode=False) or Status.CLEAN)
    except click.ClickException as error:
        if isinstance(error, click.NoSuchOption) and _is_compiler_flag(error.option_name, arguments):
            error = click.UsageError(f"No such option {error.option_name!r}. {_QUOTING}", error.ctx)
        error.show()
        return Status.BAD_INPUT
    except Stopped as stop:
        return 128 + stop.signal
    except InputError as error:
        return _fail(str(error), Status.BAD_INPUT)
    except EnvironmentFailure as error:
        return _fail(str(error), Status.ENVIRONMENT)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}", Status.ENVIRONMENT)
    except MemoryError:
        return _fail("out of memory", Status.ENVIRONMENT)
    except Exception as error:
        if os.environ.get("C4PY_DEBUG"):
            raise
        cause = f"{type(error).__name__}: {error}"
        return _fail(f"internal error ({cause}); C4PY_DEBUG=1 shows where", Status.ENVIRONMENT)


def _is_compiler_flag(unknown: str, arguments: Sequence[str] | None) -> bool:
    """Whether it comes right after a compiler, and is no misspelling of an option of ours."""
    words = sys.argv[1:] if arguments is None else arguments
    return any(
        option in ("--cc", "--baseline", "--good", "--coverage-cc")
        and flag.startswith(unknown)
        and (not flag.startswith("--") or flag.startswith(("--target", "--sysroot", "--param")))
        for option, flag in zip(words, words[2:], strict=False)
    )


def _fail(message: str, status: Status) -> Status:
    with contextlib.suppress(OSError):
        click.echo(f"c4py: {message}", err=True)
    return status
