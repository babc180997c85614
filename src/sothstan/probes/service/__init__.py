"""Probes of the Service line: how well does the endpoint work? None bears on the verdict."""
