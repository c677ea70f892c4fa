"""Measurements: `make bench` and `make matrix`. No test times anything."""
