"""Rendered rooms, whose truth is known."""
