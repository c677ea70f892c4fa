"""An audit, for people and for CI systems. Recorded text stays text in every format."""
