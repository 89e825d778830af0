// A grid may draw only the columns in view, and its pinned columns as rows of their own. Its cells are collected while
// it is scrolled sideways, and a snapshot has each row once, with all of them.

const GRIDS = "[role=grid], [role=treegrid], [role=table], table[aria-colcount]";
const CELLS = "[role=gridcell], [role=cell], [role=columnheader], [role=rowheader], td, th";
const NAMES_OF_COLUMN = ["col-id", "data-field", "tabulator-field", "data-column-id"];
const wholeGrids = new WeakMap(); // the number of columns that were found
const steadyGrids = new WeakSet(); // scrolling has been seen to bring no column
let wholeRows = new Map(), joinedParts = new Set(), sweeps = null, swept = [];

function rowsOf(grid) {
  const rows = new Map(); // the parts of each
  for (const row of all(grid, "[role=row], tr")) {
    if (row.closest(GRIDS) !== grid || !isVisible(row) || omitted.has(row)) continue;
    const key = attribute(row, "aria-rowindex") ?? row;
    rows.set(key, [...(rows.get(key) ?? []), row]);
  }
  return rows;
}

const cellsOf = (row) =>
  all(row, CELLS).filter((cell) => cell.closest("[role=row], tr") === row && !row.contains(cell.parentElement.closest(CELLS)));

function sideScroller(row) {
  for (let box = parentOf(row); box && tagOf(box) !== "body"; box = parentOf(box)) {
    const isWider = get(box, "scrollWidth") > get(box, "clientWidth") + 1;
    if (isWider && /auto|scroll/.test(getComputedStyle(box).overflowX)) return box;
  }
  return null;
}

function beginSweep(grid) {
  const rows = [...rowsOf(grid).values()];
  const last = rows.at(-1) ?? [];
  const isWhole = last.flatMap(cellsOf).length >= (Number(attribute(grid, "aria-colcount")) || Infinity);
  const scroller = isWhole || steadyGrids.has(grid) ? null : last.map(sideScroller).find(Boolean);
  if (!scroller && rows.every((parts) => parts.length === 1)) return [];
  const found = { grid, scroller, rows: new Map(), places: new WeakMap(), stops: 0, hasGrown: false, isDone: false };
  return [{ ...found, side: getComputedStyle(grid).direction === "rtl" ? -1 : 1 }];
}

function collect(sweep) {
  const scrolled = sweep.scroller?.scrollLeft ?? 0;
  for (const [key, parts] of rowsOf(sweep.grid)) {
    const cells = sweep.rows.get(key) ?? new Map();
    sweep.rows.set(key, cells);
    for (const [row, cell] of parts.flatMap((row) => cellsOf(row).map((cell) => [row, cell]))) {
      // With no index, a cell goes by where it was first seen: a pinned one moves as the others are scrolled.
      const x = sweep.places.get(cell) ?? sweep.side * Math.round(boxOf(cell).left + scrolled);
      sweep.places.set(cell, x);
      const index = Number(attribute(cell, "aria-colindex"));
      const name = index || NAMES_OF_COLUMN.map((name) => attribute(cell, name)).find(Boolean);
      const column = name || ([...cells.keys()].find((other) => Math.abs(other - x) < 3) ?? x);
      if (!isVisible(cell) || cells.get(column)?.hasText) continue;
      sweep.hasGrown ||= sweep.stops > 0 && !cells.has(column);
      const [out, before] = [[], shown];
      shown = [];
      write(cell, out, tagOf(row), getComputedStyle(row), new Set());
      cells.set(column, { html: out.join(""), shown, place: index || x, hasText: Boolean(textOf(cell).trim()) });
      shown = before;
    }
  }
}

// One step to the side. It is called, with a wait in between, until it answers false.
function sweep() {
  sweeps ??= all(document, GRIDS).filter(isVisible).flatMap(beginSweep);
  let hasMoved = false;
  for (const one of sweeps.filter(({ isDone }) => !isDone)) {
    const { scroller } = one, from = scroller?.scrollLeft;
    collect(one);
    const isMidway = one.stops++ === 0 && from;
    scroller?.scrollTo({ left: isMidway ? 0 : from + 0.8 * one.side * scroller.clientWidth, behavior: "instant" });
    one.isDone = !scroller || scroller.scrollLeft === from;
    if (one.isDone) scroller?.scrollTo({ left: 0, behavior: "instant" });
    hasMoved ||= Boolean(scroller);
  }
  if (!hasMoved) [swept, sweeps] = [sweeps, null];
  return hasMoved;
}

function joinRows() {
  [wholeRows, joinedParts] = [new Map(), new Set()];
  for (const { grid, scroller, rows, hasGrown } of swept) {
    if (scroller && !hasGrown && rows.size > 1) steadyGrids.add(grid);
    const found = [...rowsOf(grid)].filter(([key, parts]) => rows.has(key) && (hasGrown || parts.length > 1));
    for (const [key, parts] of found) {
      const main = parts.reduce((one, other) => (cellsOf(other).length > cellsOf(one).length ? other : one));
      wholeRows.set(main, [...rows.get(key).values()].sort((a, b) => a.place - b.place));
      for (const part of parts) if (part !== main) joinedParts.add(part);
    }
    if (hasGrown) wholeGrids.set(grid, Math.max(...[...rows.values()].map((cells) => cells.size)));
  }
  swept = [];
}
