"""Action sets: the forward problems that an agent solves."""
