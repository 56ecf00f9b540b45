"""Pictures, plans, models and pages of matched rooms."""
