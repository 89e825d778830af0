// The table that the server last gave, and the steps that led to it. Every change is a new set of choices.

import { post } from "./server.js";

const COLOURS = 10;
const colours = new Map();
const undone = [];
const done = [];
let queue = Promise.resolve();

/** It sends "waiting" and "settled" round each call, and "table" when there is a new one. */
export const store = Object.assign(new EventTarget(), {
  table: null,
  canUndo: () => done.length > 0,
  canRedo: () => undone.length > 0,
});

/** One call at a time, so that each starts from the table before it. */
function request(path, choices, afterwards) {
  const turn = queue.then(async () => {
    const before = store.table;
    const wanted = choices(before);
    if (wanted === null) return;
    store.dispatchEvent(new Event("waiting"));
    try {
      store.table = await post(path, wanted);
    } finally {
      store.dispatchEvent(new Event("settled"));
    }
    afterwards?.(before.choices);
    for (const column of store.table.columns) column.colour = colourOf(column);
    store.dispatchEvent(new Event("table"));
  });
  queue = turn.catch(() => {});
  return turn;
}

function colourOf({ source, isAddress, isFixed }) {
  if (isAddress || isFixed) return "none";
  const others = store.table.columns.filter((other) => other.source !== source);
  const used = others.map((other) => colours.get(other.source));
  const uses = Array.from({ length: COLOURS }, (_, colour) => used.filter((own) => own === colour).length);
  if (uses[colours.get(source)] !== Math.min(...uses)) colours.set(source, uses.indexOf(Math.min(...uses)));
  return colours.get(source);
}

export const load = (path = "table") => request(path, () => undefined);

/** `step` takes the table, and gives the choices that are to change. */
export const change = (step) =>
  request(
    "table",
    (table) => ({ ...table.choices, ...step(table) }),
    (before) => {
      done.push(before);
      undone.length = 0;
    },
  );

const travel = (from, to) =>
  request(
    "table",
    () => from.at(-1) ?? null,
    (before) => {
      from.pop();
      to.push(before);
    },
  );

export const undo = () => travel(done, undone);

export const redo = () => travel(undone, done);
