"""Pages on disk: saved sites, archives and local files."""
