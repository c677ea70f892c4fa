"""Scenarios: facts, and the steps by which an agent is given them and may lose them."""
