"""`segmenter pick`: a local page on which a click is an example."""
