// Starts the page, and shows each new table.

import "./divider.js";
import "./saving.js";
import { button, byId, counted, element, sentence, showRemarks } from "./dom.js";
import { markPlace, pageView, showPageState } from "./page.js";
import { goTo, hint, report, showView, stopMending } from "./pointing.js";
import { resumeRun } from "./running.js";
import { get } from "./server.js";
import * as steps from "./steps.js";
import { change, load, redo, store, undo } from "./store.js";
import { doubtfulRows, focusTable, showTable } from "./table.js";

let watcher = null;

function showState(title, text = "", isWaiting = false) {
  byId("table-state").hidden = !title;
  byId("grid").hidden = Boolean(title);
  byId("retry").hidden = isWaiting;
  Object.assign(byId("state-title"), { textContent: title, className: isWaiting ? "waiting" : "" });
  byId("state-text").textContent = sentence(text);
}

const take = (step) =>
  change(step).catch((error) => {
    showControls(store.table);
    report(error);
  });

function showControls({ rows, lists, choices }) {
  const options = lists.map(({ records, sample, isChosen }, place) => {
    const text = `List ${place + 1} of ${lists.length}: ${sample}… (${records})`;
    return element("option", isChosen ? { value: place + 1, selected: "" } : { value: place + 1 }, text);
  });
  const own = lists.some(({ isChosen }) => isChosen) ? [] : [element("option", { value: "" }, "Other lists…")];
  byId("lists").replaceChildren(...own, ...options);
  byId("lists").hidden = byId("lists").length < 2;
  byId("details").checked = choices.details;
  byId("details").disabled = byId("show-detail").disabled = !rows.some(({ hasLink }) => hasLink);
  if (choices.details) byId("details").disabled = false;
  byId("save").disabled = byId("run").disabled = rows.length === 0;
  byId("copy").disabled = false;
  byId("undo").disabled = !store.canUndo();
  byId("redo").disabled = !store.canRedo();
}

function showAsides(table) {
  const doubtful = doubtfulRows(table).size;
  const dropped = table.choices.dropped ?? [];
  const chips = dropped.map((name) => button(`+ ${name}`, () => take(steps.restore(name)), { title: "Bring it back" }));
  byId("order").hidden = doubtful === 0;
  byId("doubtful").textContent = `Rows that look wrong come first (${doubtful.toLocaleString("en")})`;
  byId("dropped").hidden = dropped.length === 0;
  byId("dropped").replaceChildren("Dropped: ", ...chips);
  showRemarks(byId("remarks"), table.rows.length > 0 ? table : {});
}

store.addEventListener("table", () => {
  const { table } = store;
  const empty = table.isFailed ? "The page could not be read" : "No list was found";
  byId("url").textContent = byId("url").title = table.url;
  byId("command").textContent = table.command;
  byId("count").textContent = counted(table.rows.length, "record");
  if (table.rows.length > 0) byId("count").append(`, ${counted(table.columns.length, "column")}`);
  byId("count").title = `On the first page, with confidence ${table.confidence.toFixed(2)}`;
  showState(table.rows.length > 0 ? "" : empty, table.warnings.join("; "));
  showControls(table);
  showAsides(table);
  showTable(table, byId("doubtful-first").checked);
  stopMending();
  markPlace();
  if (table.page) showView();
  else showPageState("There is no page to show.");
});

store.addEventListener("waiting", () => {
  Object.assign(byId("busy"), { hidden: false, className: "waiting", textContent: "Working…" });
  watcher = setInterval(async () => {
    const { step } = await get("status").catch(() => ({}));
    if (step) byId("busy").textContent = sentence(step);
  }, 500);
});
store.addEventListener("settled", () => {
  clearInterval(watcher);
  byId("busy").hidden = true;
});

async function showFirstRecord() {
  if (store.table.rows.length === 0) return;
  await showView();
  await goTo({ row: 0, column: 0 });
  markPlace();
}

async function start(path) {
  showState("Finding the records…", "", true);
  hint();
  try {
    await load(path);
  } catch (error) {
    showState("The page could not be read", error.message);
    showPageState("There is no page to show.");
    return;
  }
  resumeRun();
  showFirstRecord();
}

function press(event) {
  if (document.querySelector("dialog[open]")) return;
  const key = event.key.toLowerCase();
  if (key === "escape") {
    if (byId("bar").dataset.mood === "mending") focusTable();
    stopMending();
  } else if ((event.ctrlKey || event.metaKey) && (key === "z" || key === "y")) {
    event.preventDefault();
    (event.shiftKey || key === "y" ? redo : undo)().catch(report);
  }
}

document.addEventListener("keydown", press);
pageView.addEventListener("key", ({ detail }) => press(detail));
byId("undo").addEventListener("click", () => undo().catch(report));
byId("redo").addEventListener("click", () => redo().catch(report));
byId("retry").addEventListener("click", () => start("retry"));
byId("details").addEventListener("change", ({ target }) => take(steps.details(target.checked)));
byId("doubtful-first").addEventListener("change", ({ target }) => showTable(store.table, target.checked));
byId("lists").addEventListener("change", async ({ target }) => {
  if (!target.value) return;
  await take(steps.list(Number(target.value)));
  showFirstRecord();
});
start("table");
