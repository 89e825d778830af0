"""What tags, classes and their arrangement say of a part of a page."""
