"""A language model reorders the suspects. `isolate.llm.refine.refine` is the way in."""
