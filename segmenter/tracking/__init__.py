"""Nightly runs: what has changed since the last one, and a site template that repairs itself from the stored rows."""
