"""Pages made from labelled ones: what users bring, and labelled pages seldom are."""
