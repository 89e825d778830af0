"""Small invented sites with labels, in the format of labelled cases.

camping-shop     a grid of cards, with advertisements between them and links that act
evening-classes  records made of several siblings
job-board        list and detail pages that disagree
library          a table with missing cells, over two result pages
museum-ru        Russian, in windows-1251
white-pages      flat text, with repeated names and phone numbers
"""

from pathlib import Path

FOLDER = Path(__file__).resolve().parent
NAMES = sorted(labels.parent.name for labels in FOLDER.glob("*/gold.json"))
