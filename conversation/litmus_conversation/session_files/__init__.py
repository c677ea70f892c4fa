"""The files in which clients keep their sessions, read into the same threads as a recording.

A file is told by its content. Each client's reader is in that client's folder.
"""
