"""Probes of the Tampering line: do requests and replies pass through unchanged?"""
