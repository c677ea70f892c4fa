"""The program that runs a framework's agent, in the user's interpreter.

litmus need not be installed there, so nothing in this folder imports it.
"""
