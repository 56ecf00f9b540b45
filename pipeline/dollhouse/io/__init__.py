"""Files and folders on any store, listing them, and users' tables."""
