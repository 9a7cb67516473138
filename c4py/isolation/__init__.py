"""Hand a finding or a C file to the engine in ``isolate``, and keep and show what comes back."""
