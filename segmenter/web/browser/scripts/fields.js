// Typing and choosing in a search that a script works. searching.py does the pressing, with real input events.

const OPTIONS = "[role=option], [role=menuitem], [role=menuitemradio], [role=treeitem], [class*=option i], [class*=menu-item i], [class*=dropdown-item i]";
let field = null, optionsBefore = new Set();

// A field keeps the user's name for it, as the placeholder that it was found by goes when it is filled in.
const fieldNames = new WeakMap();
const nameField = ([element, name]) => Boolean(find(element) && fieldNames.set(find(element), name));

function beginField(element) {
  field = find(element);
  optionsBefore = new Set(all(document, OPTIONS).filter((one) => isVisible(one) && !one.closest("[role=listbox]")));
  return field;
}

// The choices that opening the field has brought into view. Some libraries keep a second set, of no size, for screen readers.
function shownOptions() {
  const isShown = (one) => isVisible(one) && boxOf(one).width > 0 && textOf(one).trim();
  const found = all(document, OPTIONS).filter((one) => !optionsBefore.has(one) && !one.contains(field) && isShown(one));
  const named = found.filter((one) => one.hasAttribute("role"));
  const options = named.length ? named : found.filter((one) => !found.some((other) => other !== one && one.contains(other)));
  return options.filter((one) => !one.closest("[aria-disabled=true], [class*=option-disabled]"));
}

const optionLabels = () => shownOptions().map((one) => textOf(one).replace(/\s+/g, " ").trim());
const optionAt = (number) => shownOptions()[number];

// A long list of choices has only those in view.
function scrollOptions(toTop) {
  for (let box = shownOptions().at(-1); box && tagOf(box) !== "body"; box = parentOf(box)) {
    const from = get(box, "scrollTop");
    call(box, "scrollTo", { top: toTop ? 0 : from + 0.8 * get(box, "clientHeight"), behavior: "instant" });
    if (get(box, "scrollTop") !== from) return true;
  }
  return false;
}
