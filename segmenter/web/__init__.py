"""The only code that opens sockets: the client and its guards, saved sites, forms, paging and the browser."""
