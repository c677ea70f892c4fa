"""Scoring the gauntlet from requests and responses, without any arm's code."""
