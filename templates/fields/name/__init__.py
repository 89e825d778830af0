"""What each column is called."""
