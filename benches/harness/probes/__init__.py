"""Ways to measure one contestant once."""
