"""A compiler's history: find the first bad commit, and what it changed."""
