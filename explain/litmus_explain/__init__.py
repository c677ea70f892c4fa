"""`litmus explain`: what each compaction did to a conversation, with no model and nothing planted.

It is a view. It only reads, seals nothing, and decides no verdict.
"""
