"""Turn tests into a stress program, and its output into histograms."""
