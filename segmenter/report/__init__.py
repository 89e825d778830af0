"""How a run or a comparison went, for a person to read: the HTML report, and its summary for the terminal."""
