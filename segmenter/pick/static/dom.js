// Making elements. Text is only ever set as text, so nothing from a site becomes markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function button(text, action, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, text);
  made.addEventListener("click", action);
  return made;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const sentence = (text) => (/^[a-z]+ /.test(text) ? text[0].toUpperCase() + text.slice(1) : text);

export function showRemarks(list, { warnings = [], notes = [] }) {
  list.replaceChildren(
    ...warnings.map((text) => element("li", { class: "warning" }, element("b", {}, "Warning: "), text)),
    ...notes.map((text) => element("li", {}, element("b", {}, "Note: "), text)),
  );
}

export function showError(dialog, error) {
  dialog.querySelector(".error").textContent = error ? sentence(error.message) : "";
}

/** Open a small dialog below a rectangle of the window, or above it where there is no room. */
export function openBeside(dialog, { left, top, bottom }) {
  showError(dialog, null);
  dialog.showModal();
  const fits = bottom + dialog.offsetHeight + 70 < innerHeight;
  dialog.style.left = `${Math.max(8, Math.min(left, innerWidth - dialog.offsetWidth - 8))}px`;
  dialog.style.top = `${Math.max(8, fits ? bottom + 8 : Math.min(top, innerHeight) - dialog.offsetHeight - 8)}px`;
}

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelector("[data-close]").addEventListener("click", () => dialog.close());
  dialog.addEventListener("mousedown", ({ target, clientX, clientY }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    if (target === dialog && (clientX < left || clientX > right || clientY < top || clientY > bottom)) dialog.close();
  });
}
