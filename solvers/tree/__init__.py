"""Records from the list page alone, by clustering its subtrees (Shen 2005)."""
