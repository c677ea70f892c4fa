"""The recording proxy, its faults and budgets, and replay."""
