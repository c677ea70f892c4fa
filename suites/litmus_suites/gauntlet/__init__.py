"""The gauntlet: does a model plus a memory system find the current fact and its source?"""
