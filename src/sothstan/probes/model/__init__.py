"""Probes of the Model line: is it the model that was paid for?"""
