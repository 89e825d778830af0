"""Where a piece of JSON has its records, and what it says of the rest."""
