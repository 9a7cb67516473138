"""Draw the flags that choose the instruction set, the instruction selector and the code model."""

import itertools
import random
import shlex
from collections.abc import Iterable, Sequence

from targets.compilers.acceptance import accepted, has_worked
from targets.compilers.compiler import Compiler
from targets.compilers.dealer import Dealer
from targets.compilers.diagnosis import Status
from targets.compilers.flags import target_only
from targets.flags.effects import OPTIMISED, Effect, effect_of
from targets.flags.extensions import admitted, changing_atomics, with_extensions
from targets.flags.limits import fits, is_extension
from targets.flags.offers import Extension, offers_of
from targets.machines.machine import Machine

#: The odds of keeping a choice that leaves the atomics' code as it was, where one that changes it is kept.
_SAME_ATOMICS = 0.4
#: The share of turns that may have a choice whose code `check` cannot read in one function of the
#: probe. It falls with the square of their number, as more and more tests would be `unknown`.
_UNREADABLE = 0.04
#: Likewise for one that crashes the compiler on the probe, and so on most tests. Once is enough to find that.
_CRASHING = 0.2
#: How many choices a draw weighs. Each is a compile the first time.
_MOST_WEIGHED = 3
#: How many it looks at. LLVM lists hundreds of processors for some targets, of which few may fit.
_MOST_TRIED = 12


class TargetSampler:
    """Each choice is tried as it comes up, which keeps a cold start short."""

    def __init__(self, compiler: Compiler, machine: Machine | None, dealer: Dealer) -> None:
        # Only the back end refuses a processor that the target cannot have, and some passes start it up.
        plain = target_only(compiler)
        self._plain = whole if plain.emits_ir and has_worked(whole := plain.with_back_end()) else plain
        self._machine, self._dealer = machine, dealer
        self._family, self._arch = compiler.family, compiler.arch
        self._offers = offers_of(self._plain)

    def instruction_set(self) -> list[str]:
        """A new one costs probes of what it builds and promises, so a campaign keeps to a few at a time."""
        dealer, offers = self._dealer.lingering(), self._offers
        if self._family.arch_levels:
            return self._first_of_family(dealer.deal(self._family.arch_levels, 0.6))
        if self._machine and not self._arch.announced:  # nothing tells what the machine can run
            return []
        rng = dealer.rng("instruction set")
        extensions = self._extensions(rng)
        # An extension cannot be joined to a processor.
        by_level = (extensions and self._arch.flags.joiner) or (offers.levels and rng.random() < 0.6)
        levels = [each for each in offers.levels if admitted(self._arch, each, extensions) == extensions]
        dealt = dealer.deal(levels if by_level else offers.processors, 0.5 if extensions else 0.7)
        choice = self._weighed((each for each in dealt[:_MOST_TRIED] if self._fits([each])), rng)
        level = "".join(choice)
        extensions = admitted(self._arch, level or self._arch.flags.base, extensions)
        whole = with_extensions(self._arch, level, extensions)
        if not (extensions and self._fits(whole)):
            return choice
        # LLVM's back end refuses an extension that the processor cannot have with a fatal error.
        was_tried = not choice and len(extensions) == 1
        return whole if was_tried or accepted(self._plain, [shlex.join(whole)], may_crash=False) else choice

    def tuning(self) -> list[str]:
        dealer = self._dealer.lingering()
        if self._family.tunings:
            return self._first_of_family(dealer.deal(self._family.tunings, 0.25))
        return self._weighed(dealer.deal(self._offers.tunings, 0.25)[:_MOST_TRIED], dealer.rng("tuning"))

    def atomic_switch(self) -> list[str]:
        """One that changes nothing may be another target's, or the default."""
        for switch in self._dealer.deal(self._offers.atomic_switches, 0.35):
            effect, usual = self._effects([switch])
            if effect.atomics not in ("", usual.atomics) and self._fits([switch]):
                return [switch] if self._is_useful(effect, usual) else []
        return []

    def code_model(self) -> list[str]:
        """Some models are only for code that is not position-independent."""
        small = self._arch.flags.unlinkable if self._machine else ()
        models = [each for each in self._dealer.deal(self._offers.code_models, 0.1) if each not in small]
        for model, pic in itertools.product(models, ((), ("-fno-pic",))):
            effect, usual = self._effects([model], (*OPTIMISED, *pic))
            if effect.code not in ("", usual.code):
                return [model, *pic] if self._is_useful(effect, usual) else []
        return []

    def selector(self, level: Sequence[str]) -> list[str]:
        """One that falls back on the default for every function gives the same code, and is passed over."""
        for flags in map(shlex.split, self._dealer.deal(self._family.selectors, 0.25)):
            effect, usual = self._effects(flags, level)
            # A target that lacks the selector crashes on any program.
            if usual.code and effect.code != usual.code and self._takes(flags, level):
                return flags if self._is_useful(effect, usual) else []
        return []

    def _extensions(self, rng: random.Random) -> list[Extension]:
        """Often a few of those that change an atomic's code, and at times any other."""
        offered, wanted = self._offers.extensions, []
        if offered and rng.random() < 0.6:
            changing = changing_atomics(self._plain, offered)
            wanted += [each for each in changing if rng.random() < 0.4 and self._keeps(each)]
        if offered and rng.random() < 0.15:
            other = rng.choice(offered)
            wanted += [other] if other not in wanted and self._keeps(other) else []
        return wanted

    def _keeps(self, extension: Extension) -> bool:
        levels = (self._arch.flags.base, *self._offers.levels)
        level = next((each for each in levels if admitted(self._arch, each, [extension])), None)
        if level is None:
            return False
        flags = with_extensions(self._arch, level, [extension])
        allowed = is_extension(self._plain, flags, self._machine) and self._fits(flags) and self._takes(flags)
        return allowed and self._is_useful(*self._effects(flags))

    def _weighed(self, choices: Iterable[str], rng: random.Random) -> list[str]:
        """The first that wins the toss for its weight."""
        for flag in itertools.islice((each for each in choices if self._takes([each])), _MOST_WEIGHED):
            effect, usual = self._effects([flag])
            weight = _SAME_ATOMICS if effect.atomics == usual.atomics else 1.0
            if rng.random() < weight and self._is_useful(effect, usual):
                return [flag]
        return []

    def _first_of_family(self, choices: Iterable[str]) -> list[str]:
        """A family's own choices are not weighed."""
        taken = (each for each in choices if accepted(self._plain, [each], may_crash=False))
        return next(filter(self._fits, map(shlex.split, taken)), [])

    def _fits(self, flags: Sequence[str]) -> bool:
        return fits(self._plain, flags, self._machine)

    def _takes(self, flags: Sequence[str], beside: Sequence[str] = OPTIMISED) -> bool:
        """LLVM's back end refuses some processors with a fatal error, which looks like a crash."""
        effect, usual = self._effects(flags, beside)
        if usual.status is Status.OK and effect.status in (Status.OK, Status.ERROR):
            return effect.status is Status.OK
        return bool(accepted(self._plain, [shlex.join(flags)], may_crash=False))

    def _effects(self, flags: Sequence[str], beside: Sequence[str] = OPTIMISED) -> tuple[Effect, Effect]:
        """With the flags, and without."""
        return effect_of(self._plain, (*beside, *flags)), effect_of(self._plain, tuple(beside))

    def _is_useful(self, effect: Effect, usual: Effect) -> bool:
        """The toss is the turn's own, so that a choice of little use does not linger."""
        toss = self._dealer.rng("little use").random()
        if usual.status is Status.OK and effect.status is not Status.OK:
            return toss < _CRASHING
        unreadable = 0 if self._machine else len(effect.unreadable - usual.unreadable)
        return toss * unreadable**2 < _UNREADABLE
