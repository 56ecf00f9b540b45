"""Improving a matched room piece by piece (S 3.5), so that its pieces explain both the pixels and the detections.

A room's objective is its score, plus what each piece is worth for the detection that it claims, plus the priors.
"""
