"""Grow a test without adding an outcome, and shrink one."""
