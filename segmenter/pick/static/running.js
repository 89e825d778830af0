// The full run: its progress, stopping it, and its table as a download.

import { byId, counted, element, sentence, showError, showRemarks } from "./dom.js";
import { get, post, send } from "./server.js";
import { load, store } from "./store.js";

const TITLES = {
  starting: "Starting…",
  running: "Running…",
  stopping: "Stopping after the pages in hand…",
  done: "Finished",
  stopped: "Stopped: the table is incomplete",
  incomplete: "Finished, but the table is incomplete",
  failed: "The run failed",
};
const dialog = byId("run-dialog");
let run = null;

const isGoing = () => ["starting", "running", "stopping"].includes(run?.state);

function show() {
  const { state, records = 0, pages = 0, steps = [], reason, error, warnings = [] } = run;
  const step = steps.findLast(({ done, total }) => done < total);
  const hasTable = !isGoing() && records > 0;
  const caveat = state === "done" && warnings.length > 0 ? `, with ${counted(warnings.length, "warning")}` : "";
  byId("run-title").textContent = TITLES[state] + caveat;
  byId("run-count").textContent = `${counted(records, "record")} from ${counted(pages, "page")}`;
  byId("run-step").textContent = step ? sentence(`${step.step}: ${step.done} of ${step.total}`) : "";
  if (reason && state !== "stopped") byId("run-step").textContent = `It ended because ${reason}.`;
  byId("run-progress").hidden = byId("stop").hidden = !isGoing();
  byId("run-progress").removeAttribute("value");
  if (step) byId("run-progress").value = step.done / step.total;
  byId("stop").disabled = state !== "running";
  byId("again").hidden = isGoing();
  byId("download").hidden = byId("format").hidden = !hasTable;
  byId("run").textContent = isGoing() ? `Running: ${counted(records, "record")}` : "Run all pages";
  showError(dialog, error && { message: error });
  showRemarks(byId("run-remarks"), run);
}

async function watch(begin) {
  try {
    for (run = (await begin()).run; isGoing(); run = (await get("status")).run) {
      show();
      await new Promise((resolve) => setTimeout(resolve, 200));
    }
  } catch (error) {
    run = { state: "failed", error: error.message };
  }
  if (!run) return;
  const { formats, output } = store.table;
  const options = formats.map((name) => element("option", name === output.format ? { selected: "" } : {}, name));
  if (byId("format").length === 0) byId("format").append(...options);
  show();
  if (run.records > 0 && dialog.open) byId("download").focus();
}

function start() {
  run = { state: "starting" };
  show();
  watch(async () => {
    const status = await post("run");
    await load(); // the command has gained --pages all
    return status;
  });
}

/** After a reload, the server may still have a run. */
export const resumeRun = () => watch(() => get("status"));

byId("run").addEventListener("click", () => {
  if (!isGoing() && run?.command !== store.table.command) start();
  dialog.showModal();
});
byId("again").addEventListener("click", start);
byId("stop").addEventListener("click", () => post("stop").catch((error) => showError(dialog, error)));
byId("download").addEventListener("click", async () => {
  const format = byId("format").value;
  try {
    const href = URL.createObjectURL(await (await send("GET", `download/${format}`)).blob());
    const name = `${store.table.output.name}${run.state === "done" ? "" : ".incomplete"}.${format}`;
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    run = (await get("status")).run; // writing it may have added a warning
    show();
  } catch (error) {
    showError(dialog, error);
  }
});
