"""Measurements of speed and reach. `python -m benchmarks` runs those that have a peer."""
