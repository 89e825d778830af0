"""What markup and words mean. Each fact is worked out here once, for all the layers above."""
