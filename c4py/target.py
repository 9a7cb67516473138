"""What is under test, in the user's words. ``c4py.bench`` finds the compiler and the machine behind them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    cc: str
    host: str = "local"  # where the compiler is
    machine: str = ""  # where its code runs; by default on the host, through qemu-user if need be
    method: str = "run"
    compile_seconds: float = 10.0

    @property
    def name(self) -> str:
        places = [f" at {self.host}" * (self.host != "local"), f" on {self.machine}" * self._elsewhere]
        return self.cc + "".join(places) + f" ({self.method})" * (self.method != "run")

    @property
    def _elsewhere(self) -> bool:
        return self.machine not in ("", self.host)
