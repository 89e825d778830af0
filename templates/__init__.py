"""What pages have in common: templates, slots, extracts, evidence, links and columns."""
