"""From a failure to rankings. In progress; the signatures to code against:

isolate(failure, meter=None, sources=(), settings=Settings()) -> Isolation
isolate.coverage: open_meter(toolchain), toolchain_for(compiler), describe_build(cc, source, build)
isolate.judges: read_failure(path, compiler, good=None, seconds=10.0, rejected=False) -> Failure | None,
and failure_of(source, ...) likewise. The types are in failure.py, witness.py and isolation.py.
"""
