"""Values to columns: which are one field, and which columns a table has."""
