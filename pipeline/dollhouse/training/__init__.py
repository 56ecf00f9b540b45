"""Fitting the shipped models."""
