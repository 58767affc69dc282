"""Benchmarks. `docs/performance.md` has their figures and method."""
