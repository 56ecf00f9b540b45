"""What a room offers: its measurements, free space, poses, and places for more pieces."""
