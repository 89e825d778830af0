"""Turn a web site's result list into a table."""
