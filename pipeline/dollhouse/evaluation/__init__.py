"""Labelled photos, and measuring results against them."""
