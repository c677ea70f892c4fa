"""The continuity suite: does a client keep exact task state across a boundary?"""
