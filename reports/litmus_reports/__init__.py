"""An audit, for people and for CI systems. Recorded text stays text in every format.

`terminal` and `markdown` print the blocks that `outline` makes. `html` fills the templates from
the same sentences and tables, so that the three cannot disagree.
"""
