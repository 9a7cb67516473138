"""The tables and keys of a config, as declared types."""

import itertools
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from c4py.config.settings import MAX_STEPS, VERSION, Config, Limits
from c4py.config.values import (
    Count,
    Duration,
    File,
    Filled,
    Flags,
    Folder,
    Location,
    Pattern,
    Text,
    between,
    checked,
    one_of,
    suggestion,
)
from c4py.quantities import MAX_SEED
from harness.observation import Verdict
from harness.stages.stage import Part
from harness.target import METHODS
from isolate.llm.settings import Settings, check
from isolate.settings import LEVELS, MAX_WITNESSES, Isolating
from litmus.atomics import Order
from litmus.cat import built_in_models
from litmus.records import Invalid, UnknownKey
from targets.compilers.choose import parse_machine
from targets.compilers.weakening import Weakening
from transforms.shrink.patterns import ANY, FLOATING, NEUTRAL, orders_word
from transforms.shrink.workarounds import Workaround

_KINDS = [verdict.value for verdict in Verdict if verdict.failed]
_ORDERS = [ANY, *(orders_word(each) for count in (1, 2) for each in itertools.product(Order, repeat=count))]
_ARRAYS_OF_TABLES = ("compilers", "suppress", "builds")


class Table(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, protected_namespaces=(), defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: object) -> object:
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key, value in values.items() if isinstance(values, dict) else ():
            if key not in keys:
                # TOML gives a line at the end of the file to the last table.
                misplaced = key in Root.model_fields and not isinstance(value, dict)
                hint = f"move {key!r} to the top of the file, above every [table]"
                raise UnknownKey((key,), hint if misplaced else suggestion(key, keys))
            if key in _ARRAYS_OF_TABLES and not isinstance(value, list):
                raise Invalid((key,), f"write each entry of {key} under its own [[{key}]]")
        return values


class MachineTable(Table):
    address: Annotated[Filled, AfterValidator(checked(lambda text: parse_machine(text).name))]
    workers: Annotated[int, between(1, 1024)] = 0
    ssh_config: File | None = None


class CompilerTable(Table):
    cc: Filled
    machine: Text | None = None
    compile: Annotated[str, one_of("place", ("here", "there"))] = "there"
    family: Text | None = None
    methods: list[Annotated[str, one_of("method", METHODS)]] = []
    flag_sets: list[Flags] = []
    random_flags: bool = True
    weight: Annotated[float, between(0.001, 1000)] = 1.0
    baseline: Text = ""


class TransformsTable(Table):
    steps: Annotated[int, between(0, MAX_STEPS)] = Config.steps
    weights: dict[str, Annotated[float, between(0, 10**9)]] = {}


class LimitsTable(Table):
    compile_seconds: Duration = Field(default=Limits.compile_seconds, alias="compile_time")
    oracle_seconds: Duration = Field(default=Limits.oracle_seconds, alias="oracle_time")
    subject_seconds: Duration = Field(default=Limits.subject_seconds, alias="subject_time")
    batch: Annotated[int, between(1, 1000)] = Limits.batch
    triage_seconds: Duration = Field(default=Limits.triage_seconds, alias="triage_time")
    triage_share: Annotated[float, between(0, 1)] = Limits.triage_share
    workers: Annotated[int, between(1, 4096)] = Limits.workers
    findings: Annotated[int, between(1, 10**6)] = Limits.findings


class OperationTable(Table):
    names: Annotated[list[Filled], Field(min_length=1)]
    types: Annotated[list[Filled], Field(min_length=1)] = [ANY]
    orders: Annotated[list[Annotated[str, one_of("order", _ORDERS)]], Field(min_length=1)] = [ANY]
    operand: Annotated[str, one_of("operand", (NEUTRAL, FLOATING, ""))] = ""
    spelling: Text = ""


class CauseTable(Table):
    kind: Annotated[str, one_of("kind", _KINDS)]
    family: Filled
    architecture: Filled
    portable: bool = False
    part: Annotated[str, one_of("part", [*Part, ""])] = ""
    options: list[Text] = []
    message: Text = ""
    mechanism: Text = ""
    operations: list[OperationTable] = []
    context: list[Text] = []
    workarounds: list[Annotated[str, one_of("workaround", list(Workaround))]] = []
    ordering: bool = False
    runs_only: bool = False

    @model_validator(mode="after")
    def _has_a_workaround(self) -> Self:
        if self.operations and not (self.workarounds or self.message):
            raise Invalid(("operations",), "a cause with operations needs workarounds, or a message")
        return self


class WitnessTable(Table):
    test: Filled
    flags: list[Text] = []
    version: Text = ""
    weakenings: list[Annotated[str, one_of("weakening", list(Weakening))]] = []


class SuppressTable(Table):
    id: Text = ""
    kind: Annotated[str, one_of("kind", [*_KINDS, ""])] = ""
    title: Pattern = ""
    cc: Pattern = ""
    reason: Any = None
    url: Text = ""
    finding: Text = ""
    cause: CauseTable | None = None
    witness: WitnessTable | None = None

    @model_validator(mode="after")
    def _matches_something(self) -> Self:
        if self.id and self.id.rpartition("-")[0] not in _KINDS:
            raise Invalid(("id",), f"{self.id!r} is not a finding's id, which is the name of its folder")
        if not (self.id or self.kind or self.title or self.cc or self.cause):
            cause = "a suppression needs an id, a kind, a title, a cc or a cause: this one hides everything"
            raise Invalid(("reason",), cause)
        return self


class BuildTable(Table):
    cc: Filled
    source: Folder
    build: Folder


class IsolateTable(Table):
    enabled: bool = Isolating.enabled
    seconds: Duration = Field(default=Isolating.seconds, alias="time")
    witnesses: Annotated[int, between(0, MAX_WITNESSES)] = Isolating.witnesses
    level: Annotated[str, one_of("level", LEVELS)] = Isolating.level
    builds: list[BuildTable] = []


class LlmTable(Table):
    url: Filled
    model: Filled = Settings.model
    key_variable: Filled = Settings.key_variable
    timeout: Duration = Settings.timeout
    retries: int = Settings.retries
    budget: Count = Settings.budget
    context: Count = Settings.context
    answer: Count = Settings.answer
    input_price: float | None = None
    output_price: float | None = None
    without: tuple[str, ...] = Field(default=(), strict=False)
    lookups: int = Settings.lookups
    candidates: int = Settings.candidates
    order: Filled = Settings.order
    order_file: Location | None = None
    segment: int = Settings.segment
    seed: int = Settings.seed

    @field_validator("*")
    @classmethod
    def _as_on_the_command_line(cls, value: object, info: ValidationInfo) -> object:
        checked(lambda value: check(str(info.field_name), value))(value)
        return value


def _model(name: str) -> str:
    if not name.endswith(".cat") and name not in built_in_models():
        raise ValueError(f"unknown model {name!r}; write {', '.join(built_in_models())} or FILE.cat")
    return name


class Root(Table):
    version: int = VERSION
    tests: list[Location] = []
    model: Annotated[Text, AfterValidator(_model)] = Config.model
    time: Duration = Config.seconds
    seed: Annotated[int, between(0, MAX_SEED)] | None = None
    out: Location = Config.out
    scheduler: Text = ""
    variants: bool = True
    feedback: bool = Config.feedback
    machines: dict[str, MachineTable] = {}
    compilers: list[CompilerTable] = []
    families: dict[str, dict[str, Any]] = {}
    transforms: TransformsTable = Field(default_factory=TransformsTable)
    limits: LimitsTable = Field(default_factory=LimitsTable)
    suppress: list[SuppressTable] = []
    isolate: IsolateTable = Field(default_factory=IsolateTable)
    llm: Annotated[LlmTable | None, BeforeValidator(lambda table: None if table == {} else table)] = None
