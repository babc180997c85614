"""Which model is it? `interface` says what every identity test does."""
