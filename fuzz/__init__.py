"""`make fuzz`: coverage-guided fuzzing of the parsers that litmus wrote."""
