"""How a site's list is read: where it is on the page, which spans are its records, and their cells."""
