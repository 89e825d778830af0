// The two small dialogs: one makes a column of a value, and one changes a column.

import { button, byId, element, openBeside, showError } from "./dom.js";
import * as steps from "./steps.js";
import { change, store } from "./store.js";
import { headerOf } from "./table.js";

/** Do the dialog's step. If it fails, the dialog stays open and says why. */
async function attempt(dialog, step) {
  try {
    await step();
    return true;
  } catch (error) {
    showError(dialog, error);
    return false;
  }
}

function freeName(kind) {
  const { columns, choices } = store.table;
  const taken = new Set([...columns.flatMap(({ name, source }) => [name, source]), ...(choices.dropped ?? [])]);
  const stem = kind === "text" ? "column" : kind;
  let number = 1;
  while (taken.has(`${stem}_${number}`)) number += 1;
  return `${stem}_${number}`;
}

/** `teach` takes the column's name and the value. `column` is the one to suggest, if any. */
export function askForValue({ readings, box }, reading, column, teach) {
  const [dialog, name, value] = ["value-dialog", "value-name", "value-text"].map(byId);
  const names = store.table.columns.filter(({ isFixed }) => !isFixed).map((own) => own.name);
  const chips = readings.map((own) =>
    button(own.label, () => {
      value.value = own.value;
      update();
    }),
  );
  const update = () => {
    byId("value-submit").textContent = names.includes(name.value.trim()) ? "Use in that column" : "Add column";
    for (const [place, chip] of chips.entries()) chip.ariaPressed = readings[place].value === value.value;
  };
  name.value = column?.name ?? freeName(reading.kind);
  value.value = reading.value;
  byId("names").replaceChildren(...names.map((own) => element("option", { value: own })));
  byId("readings").replaceChildren(...(chips.length > 1 ? chips : []));
  update();
  dialog.oninput = update;
  dialog.onsubmit = async (event) => {
    event.preventDefault();
    if (await attempt(dialog, () => teach(name.value.trim(), value.value.trim()))) dialog.close();
  };
  openBeside(dialog, box);
  name.select();
}

export function askAboutColumn(column) {
  const [dialog, name] = ["column-dialog", "column-name"].map(byId);
  const finish = async (step, focused = column.name) => {
    if (!(await attempt(dialog, () => change(step)))) return;
    dialog.close();
    headerOf(focused)?.focus();
  };
  const place = store.table.columns.indexOf(column);
  const examples = store.table.choices.examples.filter((own) => own.name === column.source);
  const chips = examples.map((own) =>
    button(`✕ ${own.value}`, () => finish(steps.withoutExample(own)), { title: "Take this example back" }),
  );
  name.value = column.name;
  byId("column-examples").replaceChildren(...(chips.length > 0 ? ["Your examples: ", ...chips] : []));
  byId("move-left").disabled = place === 0;
  byId("move-right").disabled = place === store.table.columns.length - 1;
  byId("drop").disabled = store.table.columns.length === 1;
  byId("move-left").onclick = () => finish(steps.move(column, -1));
  byId("move-right").onclick = () => finish(steps.move(column, 1));
  byId("drop").onclick = () => finish(steps.drop(column), store.table.columns[place ? place - 1 : 1].name);
  dialog.onsubmit = (event) => {
    event.preventDefault();
    const wanted = name.value.trim();
    if (wanted === column.name) dialog.close();
    else finish(steps.rename(column, wanted), wanted);
  };
  openBeside(dialog, headerOf(column.name).getBoundingClientRect());
  name.select();
}
