"""Fitting the models to labelled cases."""
