"""What C threads mean: from their syntax trees to a graph of events."""
