"""Random programs of events, on which the stateless and the symbolic search must agree."""
