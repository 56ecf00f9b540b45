"""Training the shipped models, and measuring results against the truth."""
