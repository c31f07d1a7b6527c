"""Tests of the harness and the load generator."""
