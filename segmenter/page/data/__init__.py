"""Sources that are data and not markup: JSON, what a page's scripts carry, and feeds."""
