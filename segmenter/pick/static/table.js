// The table. Only the rows in view are in the document, so a long list is as quick as a short one.

import { button, byId, element } from "./dom.js";

const ROW = 30;
const HEAD = 36;
const NUMBER = 44;
const SPARE_ROWS = 10;
const grid = byId("grid");

let table = null;
let order = []; // the rows' numbers, as shown
let widths = [];
let drawn = null; // the first row in the document
let pointed = null;
let selected = null;

/** It sends "point", "select" and "mend" with a cell {row, column}, and "column" with a header. */
export const tableView = new EventTarget();
const send = (type, detail) => tableView.dispatchEvent(new CustomEvent(type, { detail }));

export const doubtfulRows = ({ columns }) => new Set(columns.flatMap(({ doubts }) => Object.keys(doubts).map(Number)));

export function showTable(shown, doubtfulFirst) {
  table = shown;
  const first = doubtfulFirst ? doubtfulRows(table) : new Set();
  order = table.rows.map((_, row) => row).sort((one, other) => first.has(other) - first.has(one));
  widths = table.columns.map(widthOf);
  pointed = selected = null;
  grid.style.setProperty("--columns", [NUMBER, ...widths].map((width) => `${width}px`).join(" "));
  grid.setAttribute("aria-rowcount", order.length + 1);
  byId("rows").style.height = `${order.length * ROW}px`;
  const corner = element("div", { role: "columnheader", class: "number", "aria-label": "Row" });
  byId("head").replaceChildren(corner, ...table.columns.map(header));
  draw();
}

/** Addresses differ at their ends. The tooltip has the whole value. */
const shortened = (value) => (/^(https?|file):\S{16,}$/.test(value) ? `…${value.slice(-15)}` : value.slice(0, 300));

function widthOf({ name, values }) {
  const lengths = values.slice(0, 200).map((value) => shortened(value).length);
  const usual = lengths.sort((one, other) => one - other)[Math.floor(lengths.length * 0.85)] ?? 0;
  return Math.round(Math.max(Math.min(usual * 7.4 + 28, 230), name.length * 8 + 38, 64));
}

function header(column) {
  const title = `${column.isDetail ? "From the detail pages. " : ""}Rename, move or drop this column`;
  const open = button(element("span", {}, column.name), () => send("column", column), { title });
  return element("div", { role: "columnheader", "data-seg-colour": column.colour }, open);
}

export const headerOf = (name) =>
  byId("head").querySelectorAll("button")[table.columns.findIndex((column) => column.name === name)];

const firstInView = () => Math.max(Math.floor(grid.scrollTop / ROW) - SPARE_ROWS, 0);

function draw() {
  drawn = firstInView();
  const rows = order.slice(drawn, drawn + Math.ceil(innerHeight / ROW) + 2 * SPARE_ROWS);
  byId("rows").replaceChildren(...rows.map((row, offset) => line(row, drawn + offset)));
  mark();
}

function line(row, place) {
  const cells = table.columns.map(({ values, doubts, colour }, column) => {
    const title = [doubts[row], values[row]].filter(Boolean).join("\n");
    const attributes = { role: "gridcell", id: `cell-${row}-${column}`, dir: "auto", "data-seg-colour": colour, title };
    return element("div", doubts[row] ? { ...attributes, class: "doubtful" } : attributes, shortened(values[row]));
  });
  const isDoubted = table.columns.some(({ doubts }) => doubts[row]);
  const number = element("div", { role: "rowheader", class: isDoubted ? "number doubted" : "number" }, String(row + 1));
  const made = element("div", { role: "row", "aria-rowindex": place + 2 }, number, ...cells);
  made.style.top = `${place * ROW}px`;
  return made;
}

const elementOf = (cell) => cell && byId(`cell-${cell.row}-${cell.column}`);

function cellOf({ target }) {
  const [, row, column] = target.closest("[role=gridcell]")?.id.split("-") ?? [];
  return row ? { row: Number(row), column: Number(column) } : null;
}

function mark() {
  grid.querySelector(".pointed")?.classList.remove("pointed");
  grid.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  elementOf(pointed)?.classList.add("pointed");
  elementOf(selected)?.setAttribute("aria-selected", "true");
  grid.setAttribute("aria-activedescendant", elementOf(selected)?.id ?? "");
}

function reveal({ row, column }) {
  const top = order.indexOf(row) * ROW;
  const left = widths.slice(0, column).reduce((sum, width) => sum + width, 0);
  grid.scrollTop = Math.min(Math.max(grid.scrollTop, top + ROW + HEAD - grid.clientHeight), top);
  grid.scrollLeft = Math.min(Math.max(grid.scrollLeft, left + widths[column] + NUMBER - grid.clientWidth), left);
  if (Math.abs(firstInView() - drawn) > SPARE_ROWS / 2) draw();
}

export function pointAtCell(cell) {
  pointed = cell;
  if (cell) reveal(cell);
  mark();
}

export function selectCell(cell) {
  selected = cell;
  if (cell) reveal(cell);
  mark();
}

export const selectedCell = () => selected;

export const focusTable = () => grid.focus();

function moveBy(rows, columns) {
  const within = (value, count) => Math.min(Math.max(value, 0), count - 1);
  const row = order[selected ? within(order.indexOf(selected.row) + rows, order.length) : 0];
  selectCell({ row, column: selected ? within(selected.column + columns, widths.length) : 0 });
  send("select", selected);
}

const MOVES = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  PageUp: [-15, 0],
  PageDown: [15, 0],
  Home: [-Infinity, 0],
  End: [Infinity, 0],
};

grid.addEventListener("keydown", (event) => {
  if (event.target !== grid) return;
  if (MOVES[event.key]) moveBy(...MOVES[event.key]);
  else if (event.key === "Enter" && selected) send("mend", { ...selected, isByKey: true });
  else return;
  event.preventDefault();
});
grid.addEventListener("focus", () => !selected && grid.matches(":focus-visible") && moveBy(0, 0));
grid.addEventListener("scroll", () => Math.abs(firstInView() - drawn) > SPARE_ROWS / 2 && draw());
grid.addEventListener("click", (event) => {
  const cell = cellOf(event);
  if (!cell) return;
  selectCell(cell);
  send("mend", cell);
});
for (const type of ["mousemove", "mouseleave"]) {
  grid.addEventListener(type, (event) => {
    const cell = cellOf(event);
    if (elementOf(cell) === elementOf(pointed)) return;
    pointed = cell;
    mark();
    send("point", cell);
  });
}
addEventListener("resize", () => table && draw());
