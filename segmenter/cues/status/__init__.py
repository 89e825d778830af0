"""Whether a page is the one that was asked for, and what it says of its results."""
