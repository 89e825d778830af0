// Joins the table and the page: pointing at one shows the other, and a click on the page is an example.

import { byId, element, sentence } from "./dom.js";
import { colourPage, focusPage, markPlace, pageView, showPage } from "./page.js";
import { askAboutColumn, askForValue } from "./popups.js";
import { readingFor } from "./readings.js";
import { example, sourceOf } from "./steps.js";
import { change, store } from "./store.js";
import { focusTable, pointAtCell, selectCell, selectedCell, tableView } from "./table.js";

let view = { isDetail: false, row: 0 }; // the frame has this row's list page, or its detail page
let cells = new Map(); // by the numbers of the leaves in view
let mending = null;
let pause = null;

const bold = (text) => element("b", {}, text);

export function hint(mood = "", ...parts) {
  const usual = store.table?.rows.length
    ? [bold("Click a value on the page"), " to make it a column, or select part of one. "]
    : [bold("Click a value of one record"), " on the page, and the list is looked for from there."];
  if (store.table?.rows.length) usual.push(bold("Click a wrong cell"), " and then the right value to mend it.");
  byId("bar").dataset.mood = mood;
  byId("cancel").hidden = mood !== "mending";
  byId("hint").replaceChildren(...(parts.length > 0 || !store.table?.page ? parts : usual));
}

export const report = (error) => hint("error", sentence(error.message));

function isInView(row, column) {
  const { rows } = store.table;
  return view.isDetail
    ? column.isDetail && row === view.row
    : !column.isDetail && rows[row].page === rows[view.row].page;
}

export async function showView(wanted = view) {
  const { rows, columns, page, choices } = store.table;
  view = wanted.row < rows.length ? wanted : { isDetail: false, row: 0 };
  byId("show-list").ariaPressed = !view.isDetail;
  byId("show-detail").ariaPressed = view.isDetail;
  byId("show-detail").textContent = view.isDetail ? `Detail page of row ${view.row + 1}` : "Detail page";
  const link = columns.find(({ source }) => source === "detail_url")?.values[view.row] ?? choices.list_number;
  const path = view.isDetail ? `detail/${view.row}` : `page/${rows[view.row]?.page ?? page}`;
  const query = new URLSearchParams(view.isDetail ? { of: link } : {}); // another link is another page to load
  if (byId("text-only").checked) query.set("text", "1");
  await showPage(query.size > 0 ? `${path}?${query}` : path);
  if (store.table.rows === rows) colour();
}

function colour() {
  const { rows, columns } = store.table;
  const colours = new Map();
  cells = new Map();
  // Where two columns share a leaf, as a title and its link do, the first has it.
  for (const [place, column] of [...columns.entries()].reverse()) {
    for (const [row, leaves] of column.leaves.entries()) {
      for (const leaf of isInView(row, column) ? leaves : []) {
        cells.set(leaf, { row, column: place });
        colours.set(leaf, column.colour);
      }
    }
  }
  colourPage(colours, view.isDetail ? [] : rows.map(({ span }) => span[0]));
}

function mark(cell) {
  const column = cell && store.table.columns[cell.column];
  if (!column || !isInView(cell.row, column)) return markPlace();
  const isOwnPage = view.isDetail || store.table.rows[cell.row].span[0] === 0;
  markPlace(column.leaves[cell.row], isOwnPage ? [0, 0] : store.table.rows[cell.row].span, column.values[cell.row]);
}

export async function goTo(cell) {
  const column = store.table.columns[cell.column];
  if (!isInView(cell.row, column)) await showView({ isDetail: column.isDetail, row: cell.row });
  mark(cell);
}

export function stopMending() {
  mending = null;
  hint();
}

function rowOf(leaf) {
  const { rows } = store.table;
  if (view.isDetail) return view.row;
  const row = rows.findIndex(({ page, span }) => page === rows[view.row].page && span[0] <= leaf && leaf < span[1]);
  return row < 0 ? null : row;
}

async function teach(name, value, row, leaf) {
  const source = sourceOf(store.table, name);
  await change(example(name, value, row, view.isDetail));
  await showView();
  const { columns, rows } = store.table;
  const place = columns.findIndex((own) => own.source === source);
  if (place < 0) return;
  const { values } = columns[place];
  const cell = { row: rowOf(leaf) ?? 0, column: place };
  const filled = `has a value in ${values.filter(Boolean).length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} rows.`;
  selectCell(cell);
  mark(cell);
  hint("", bold(name), ` ${filled} If one is wrong, click its cell and then the right value.`);
}

pageView.addEventListener("pick", ({ detail: picked }) => {
  const column = mending && store.table.columns[mending.column];
  const reading = column ? readingFor(column, picked.readings) : picked.readings[0];
  const row = rowOf(picked.leaf);
  // A click outside the cell's own record may be meant for a new column, so the dialog asks.
  if (!column || row !== mending.row || picked.asksFirst) {
    const holder = cells.has(picked.leaf) && store.table.columns[cells.get(picked.leaf).column];
    const isItsValue = holder && holder.values[cells.get(picked.leaf).row] === reading.value;
    askForValue(picked, reading, column ?? (isItsValue ? holder : null), (name, value) =>
      teach(name, value, row, picked.leaf),
    );
    return;
  }
  const { isByKey } = mending;
  teach(column.name, reading.value, row, picked.leaf).then(() => isByKey && focusTable(), report);
});

tableView.addEventListener("mend", async ({ detail: cell }) => {
  const column = store.table.columns[cell.column];
  mending = column.isFixed ? null : cell;
  if (!mending) return hint("", bold(column.name), " is not read from the page, so it cannot be mended.");
  const how = cell.isByKey ? ": go there with the arrow keys, and press Enter." : " on the page.";
  hint("mending", "Pick the right value of ", bold(column.name), ` for row ${cell.row + 1}`, how);
  await goTo(cell);
  if (cell.isByKey) focusPage(column.leaves[cell.row][0] ?? (view.isDetail ? 0 : store.table.rows[cell.row].span[0]));
});

/** The other side scrolls, so it waits until the pointer rests. */
function soon(action) {
  clearTimeout(pause);
  pause = setTimeout(action, 90);
}

tableView.addEventListener("point", ({ detail: cell }) => soon(() => mark(mending ?? cell ?? selectedCell())));
pageView.addEventListener("point", ({ detail: leaf }) =>
  soon(() => pointAtCell((!mending && cells.get(leaf)) || null)),
);
tableView.addEventListener("select", ({ detail: cell }) => {
  stopMending();
  goTo(cell);
});
tableView.addEventListener("column", ({ detail: column }) => {
  stopMending();
  askAboutColumn(column);
});
store.addEventListener("table", () => clearTimeout(pause));
byId("cancel").addEventListener("click", stopMending);
byId("text-only").addEventListener("change", () => store.table?.page && showView());
byId("show-list").addEventListener("click", () => store.table?.page && showView({ ...view, isDetail: false }));
byId("show-detail").addEventListener("click", () => {
  const row = selectedCell()?.row ?? store.table.rows.findIndex(({ hasLink }) => hasLink);
  showView({ isDetail: true, row });
});
