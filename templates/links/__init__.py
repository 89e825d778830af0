"""Detail links: which links of a list page lead to its records' own pages."""
