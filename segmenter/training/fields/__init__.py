"""Training the classifiers of the column steps."""
