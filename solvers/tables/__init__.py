"""Which of a page's other lists, and which lists inside its records, are tables of data."""
