"""Probes of the Features line: what a model can do, and a relay may lose on the way."""
