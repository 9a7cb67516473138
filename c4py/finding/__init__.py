"""A finding: its record, its group, and its folder."""
