"""Small invented sites with labels, in the format of labelled cases."""
