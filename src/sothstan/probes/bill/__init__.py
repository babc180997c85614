"""Probes of the Bill line: is the buyer charged for what was sent and written?"""
