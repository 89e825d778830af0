"""Records and detail pages to pieces: what each shows, and where."""
