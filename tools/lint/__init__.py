"""The checks behind ./dev lint."""
