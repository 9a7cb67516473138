"""Measure how far the order of its input sways a language model."""
