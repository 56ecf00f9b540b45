"""What a matched room is good for: measuring, finding, sitting and furnishing."""
