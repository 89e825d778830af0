"""The segmentation methods: pure functions from a page, and its evidence, to a `Segmentation`."""
