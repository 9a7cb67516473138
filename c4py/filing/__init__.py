"""What a compiler's maintainer gets with a finding: a plain source, the wrong code, and tests of it."""
