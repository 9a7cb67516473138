"""A campaign as one HTML page and as JUnit XML. Nothing that a finding names is ever run."""
