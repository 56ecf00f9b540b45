"""Pages and plots about a run or a catalog."""
