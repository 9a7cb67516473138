"""Ask a compiler which flags it has, measure what they do to atomics, and draw from them."""
