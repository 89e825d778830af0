// Saving a template or a labelled case, and copying the command.

import { byId, showError, showRemarks } from "./dom.js";
import { post } from "./server.js";
import { store } from "./store.js";

const EXISTS = 409;
const dialog = byId("save-dialog");
const { kind } = dialog.querySelector("form").elements;

function clear() {
  showError(dialog, null);
  showRemarks(byId("save-remarks"), {});
  byId("saved").textContent = "";
  byId("replace").hidden = true;
}

function suggestPath() {
  const site = URL.parse(store.table.url)?.hostname.replace(/^www\./, "") || "site";
  byId("save-path").value = kind.value === "template" ? `${site}.json` : store.table.output.case || `cases/${site}`;
}

async function save(overwrite) {
  clear();
  byId("saved").textContent = "Saving…";
  try {
    const saved = await post("save", { kind: kind.value, path: byId("save-path").value, overwrite });
    byId("saved").textContent = `Saved ${saved.path}`;
    showRemarks(byId("save-remarks"), saved);
  } catch (error) {
    clear();
    byId("replace").hidden = error.status !== EXISTS;
    const lost = kind.value === "case" ? "is a case already. Replace its labels of this page?" : "exists already.";
    showError(dialog, error.status === EXISTS ? { message: `“${byId("save-path").value}” ${lost}` } : error);
  }
}

byId("save").addEventListener("click", () => {
  if (store.table.output.case) kind.value = "case";
  if (!byId("save-path").value) suggestPath();
  clear();
  dialog.showModal();
});
dialog.addEventListener("input", ({ target }) => {
  if (target.name === "kind") suggestPath();
  clear();
});
dialog.addEventListener("submit", (event) => {
  event.preventDefault();
  save(false);
});
byId("replace").addEventListener("click", () => save(true));

byId("copy").addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(store.table.command);
    byId("copy").textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(byId("command"));
    byId("copy").textContent = "Press Ctrl+C";
  }
  setTimeout(() => {
    byId("copy").textContent = "Copy command";
  }, 2000);
});
