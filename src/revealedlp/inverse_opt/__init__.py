"""Learners of an unknown objective, from decisions over known action sets."""
