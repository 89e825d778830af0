"""The only code that opens sockets: fetching, saved sites, forms and paging."""
