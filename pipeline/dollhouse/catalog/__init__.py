"""The furniture and the rooms that photos are matched against: how they are made, stored and read."""
