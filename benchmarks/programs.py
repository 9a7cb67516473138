"""Measure ``check`` on the example programs: as they are, with one order weakened, and with a known fault.

python -m benchmarks.programs
python -m benchmarks.programs --cc "clang-19 -O2 --target=aarch64-linux-gnu" --only seqlock.c
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[1] / "examples" / "programs"
#: For each example, a text that occurs once and ends in the order that becomes relaxed.
WEAKENINGS = {
    "spin_lock.c": "&locked, 0, memory_order_release",
    "ticket_lock.c": "&serving, memory_order_acquire",
    "mcs_lock.c": "&after->waiting, 0, memory_order_release",
    "seqlock.c": "atomic_thread_fence(memory_order_acquire",
    "ring_buffer.c": "&popped, at + 1, memory_order_release",
    "treiber_stack.c": "node, memory_order_release",
    "michael_scott_queue.c": "link, memory_order_acquire",
    "reference_count.cpp": "atomic_thread_fence(std::memory_order_acquire",
    "double_checked_init.c": "found, memory_order_release",
    "work_stealing_deque.c": "&top, memory_order_acquire);\n  atomic_thread_fence(memory_order_seq_cst",
}
COMPILERS = (
    "gcc -O2",
    "aarch64-linux-gnu-gcc -O2",
    "powerpc64le-linux-gnu-gcc -O2",
    "clang-19 -O2 --target=riscv64-linux-gnu",
)
#: It gives a release compare-exchange no release.
FAULTY = "riscv64-linux-gnu-gcc-12 -O2"


def weakened(name: str) -> str:
    source, text = (EXAMPLES / name).read_text(), WEAKENINGS[name]
    assert source.count(text) == 1
    return source.replace(text, text.rpartition("memory_order_")[0] + "memory_order_relaxed")


def measure(path: Path, cc: str) -> str:
    """A row of a table. The time and the memory are those of the whole command, its compilers included."""
    argv = [sys.executable, "-m", "c4py", "check", str(path), "--cc", cc, "--json"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        assert child.stdout
        result = json.loads(child.stdout.read() or "{}")
        usage = os.wait4(child.pid, 0)[2]
    cells = (
        path.name,
        cc,
        result.get("verdict", "error"),
        f"{result.get('executions', 0):,}",
        f"{usage.ru_utime + usage.ru_stime:.1f}",
        str(usage.ru_maxrss >> 10),
        result.get("reason", ""),
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cc", action="append", help="in place of one compiler for each architecture")
    parser.add_argument("--only", action="append", choices=WEAKENINGS, help="an example")
    given = parser.parse_args()
    names = given.only or list(WEAKENINGS)
    print("| Program | Compiler | Verdict | Executions | CPU s | MiB | Reason |\n" + "|---" * 7 + "|")
    for cc in given.cc or (*COMPILERS, FAULTY):
        for name in names:
            print(measure(EXAMPLES / name, cc), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for name in [] if given.cc else names:
            path = Path(folder, f"weakened_{name}")
            path.write_text(weakened(name))
            print(measure(path, COMPILERS[0]), flush=True)


if __name__ == "__main__":
    main()
