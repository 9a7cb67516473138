"""Explore the executions of a whole program one by one, asking its threads for their events."""
