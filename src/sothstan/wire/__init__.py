"""The protocols and the ledgers. All of it maps values to values; `http` does the sending."""
