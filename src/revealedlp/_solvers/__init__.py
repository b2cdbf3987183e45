"""The only code that touches highspy or ``nnls``, with their traps handled."""
