"""What the solvers of Lerman et al. 2004 are given: the page template, the extracts and where they are seen."""
