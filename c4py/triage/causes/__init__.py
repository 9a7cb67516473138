"""Measure the cause of a failure, and tell whether another failure or another compiler has it."""
