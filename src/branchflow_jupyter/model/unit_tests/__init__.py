"""Unit tests: a step's code on fixed rows, and the rows that it must give."""
