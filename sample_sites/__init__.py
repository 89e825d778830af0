"""Small invented sites with labels, in the format of labelled cases.

camping-shop     a grid of cards, with advertisements between them and links that act
evening-classes  records made of several siblings
job-board        list and detail pages that disagree
library          a table with missing cells, over two result pages
museum-ru        Russian, in windows-1251
white-pages      flat text, with repeated names and phone numbers

`register` is a saved site with no labels: a search form that caps its results, and a file of names to search for.

`flat/` has six more, for comparing the solvers. Their records have no element of their own and lack some fields, and
they were chosen because `csp` and `hmm` disagree on them.

allotments       a paragraph for each value; detail pages with a neighbour's values
auction-lots     one paragraph with bullets; lots with no link
bird-sightings   a list item for each value; detail pages with a neighbour's values
choir-library    one paragraph with slashes; the links stand apart
ferry-fleet      preformatted lines; missing detail pages
parish-roll      lines, with the link in the middle; detail pages that abbreviate
"""

from pathlib import Path

FOLDER = Path(__file__).resolve().parent
NAMES = sorted(labels.parent.name for labels in FOLDER.glob("*/gold.json"))
