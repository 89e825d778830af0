"""What a page says of the rest of its list: pagers, totals and caps."""
