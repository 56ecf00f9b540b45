"""Drawing into a photo what is not there: a piece with its shadows, or a person."""
