"""Several photos, one room: which photos show the same room, how they lie to each other, and one fit to them all."""
