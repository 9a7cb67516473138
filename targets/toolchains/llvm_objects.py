"""Compile files of LLVM, each only if its text or that of a header it read has changed."""

import contextlib
import functools
import json
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from litmus.errors import EnvironmentFailure
from targets.memo import digest
from targets.toolchains.llvm_stock import Stock
from targets.toolchains.llvm_tree import content, put
from targets.toolchains.workdir import WorkDir

_FLAGS = (
    *("-fno-pie", "-ffunction-sections", "-fdata-sections", "-fvisibility-inlines-hidden"),
    *("-fno-strict-aliasing", "-w", "-fno-caret-diagnostics", "-ferror-limit=3"),
)
_IR = """ADT/Statistic Support/CommandLine Support/Debug Support/raw_ostream IR/Instructions IR/IntrinsicInst
    IR/IRBuilder IR/Module IR/PassManager IR/DebugInfoMetadata IR/DiagnosticInfo"""
_ANALYSIS = """IR/Dominators IR/PatternMatch Analysis/AliasAnalysis Analysis/AssumptionCache Analysis/LoopInfo
    Analysis/MemorySSA Analysis/TargetLibraryInfo Analysis/TargetTransformInfo Analysis/ValueTracking
    Analysis/OptimizationRemarkEmitter Transforms/Utils/Local Transforms/Utils/BasicBlockUtils"""
_MACHINE = """CodeGen/MachineFunction CodeGen/MachineFunctionPass CodeGen/MachineInstrBuilder
    CodeGen/SelectionDAG CodeGen/MachineRegisterInfo CodeGen/MachineFrameInfo CodeGen/TargetInstrInfo
    CodeGen/TargetLowering CodeGen/TargetSubtargetInfo Target/TargetMachine MC/MCContext"""
#: Headers to precompile for the files under some folders. Parsing them costs more than most files' own text.
_COMMON = {
    ("llvm/lib/Analysis/", "llvm/lib/Transforms/", "llvm/lib/IR/"): f"{_IR} {_ANALYSIS}",
    ("llvm/lib/CodeGen/", "llvm/lib/Target/"): f"{_IR} {_MACHINE}",
    ("clang/lib/CodeGen/",): f"{_IR} ../../../clang/lib/CodeGen/CodeGenFunction",
}


@dataclass(frozen=True)
class Unit:
    name: str  # relative to the source root; ours have no folder
    path: Path
    flags: tuple[str, ...]
    shares: bool = False  # whether it takes the common flags


class Objects:
    """Results are kept by content, so going back to an earlier text costs nothing."""

    def __init__(self, work: WorkDir, stock: Stock, folder: Path) -> None:
        self.work, self.stock, self.folder = work, stock, folder
        self.content = functools.cache(content)
        folder.mkdir(exist_ok=True)

    def compile(self, units: Sequence[Unit], jobs: int, common: Sequence[str] = ()) -> Mapping[str, Path]:
        """The object of each unit. ``common`` are flags that some share."""
        stale = [unit for unit in units if not self._fresh(unit, common)]
        stale.sort(key=lambda unit: -unit.path.stat().st_size)  # so that no core is left with a long one
        headers: dict[str, Path] = {}
        first = {}
        for number, (folders, names) in enumerate(_COMMON.items()):
            readers = [unit.name for unit in stale if unit.shares and unit.name.startswith(folders)]
            header = self._header(f"common-{number}.h", names.split())
            if not self._fresh(header, common):
                if len(readers) < 3:
                    continue
                first[header.name] = functools.partial(self._compile, header, common, None)
            headers |= dict.fromkeys(readers, self._output(header, common))
        self.work.together("Precompiling headers", first, jobs)
        tasks = {u.name: functools.partial(self._compile, u, common, headers.get(u.name)) for u in stale}
        self.work.together("Compiling", tasks, jobs)
        return {unit.name: self._output(unit, common) for unit in units}

    def _command(self, unit: Unit, common: Sequence[str]) -> list[str]:
        return [self.stock.cxx, *self.stock.flags, *_FLAGS, *(common if unit.shares else ()), *unit.flags]

    def _output(self, unit: Unit, common: Sequence[str]) -> Path:
        key = digest(self._command(unit, common), unit.name, self.content(unit.path))
        return self.folder / f"{unit.path.name}.{key[:16]}.o"

    def _fresh(self, unit: Unit, common: Sequence[str]) -> bool:
        output = self._output(unit, common)
        with contextlib.suppress(OSError, ValueError, AttributeError):
            read = json.loads(output.with_suffix(".json").read_bytes())
            return output.is_file() and all(self.content(path) == was for path, was in read.items())
        return False

    def _header(self, name: str, included: Sequence[str]) -> Unit:
        put(self.folder / name, "".join(f'#include "llvm/{each}.h"\n' for each in included))
        flags = ("-xc++-header", "-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp")
        return Unit(name, self.folder / name, flags, shares=True)

    def _compile(self, unit: Unit, common: Sequence[str], header: Path | None) -> None:
        output = self._output(unit, common)
        record, listed = output.with_suffix(".json"), output.with_suffix(".d")
        record.unlink(missing_ok=True)
        command = self._command(unit, common)
        command += map(str, ("-MMD", "-MF", listed, "-c", unit.path, "-o", output))
        read: dict[str, str] = {}
        if header:
            with contextlib.suppress(EnvironmentFailure):  # a name in the file may clash with a header's
                self.work.run([*command, "-include-pch", header])
                read = json.loads(header.with_suffix(".json").read_bytes())
        if not read:
            self.work.run(command)
        words = shlex.split(
            re.sub(r"\\\n|(['\"])", lambda m: f"\\{m[1]}" if m[1] else " ", listed.read_text())
        )
        paths = (word.replace("$$", "$") for word in words[1:])
        read |= {
            path: self.content(path) for path in paths if not path.endswith(".o") and os.path.exists(path)
        }
        listed.unlink()
        put(record, json.dumps(read))
