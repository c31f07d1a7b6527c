"""Runs weft beside its peers. See benches/README.md."""
