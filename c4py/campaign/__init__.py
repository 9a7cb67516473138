"""A campaign: jobs that are pure functions of their inputs, and the one process that records them."""
