"""Benchmarks: public data sets, the papers' tasks and the methods we compare with."""
