"""What litmus found, for people and for CI systems.

A section turns results into the blocks of `document`, and each of `forms` prints those its own way.
No section opens a cassette: a result carries all that is shown of it.
"""
