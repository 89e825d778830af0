"""Following a list over its result pages, and knowing why it ended."""
