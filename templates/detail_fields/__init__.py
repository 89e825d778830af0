"""The named fields of detail pages: the slots of their shared template, and their JSON-LD."""
