"""What is read off a photo once, before any room is tried: the network's maps, and line segments."""
