"""Bytes to `Page`: decoding, parsing, visible text, tokens and URLs."""

from segmenter.page.nodes import TEXT, Gap, Leaf, LeafKind, Node
from segmenter.page.page import Page
from segmenter.page.segmentation import Segmentation, Span

__all__ = ["TEXT", "Gap", "Leaf", "LeafKind", "Node", "Page", "Segmentation", "Span"]
