"""Where a run starts its lists: its sources and searches, and the splitting of those that a site caps."""
