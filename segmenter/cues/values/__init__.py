"""What a text is: its kind, and the names of the fields that it may belong to."""
