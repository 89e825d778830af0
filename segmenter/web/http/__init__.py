"""The HTTP client, with its guards and its manners."""
