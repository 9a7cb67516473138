"""The parts of ``benchmarks.machine`` that the tests use too."""
