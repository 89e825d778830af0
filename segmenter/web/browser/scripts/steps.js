// ---- A list that grows: its old rows are left out of snapshots, then emptied, then removed

const INTACT_ROWS = 200, EMPTIED_ROWS = 10000;
let intact = [], emptied = [], pending = null;

function noteReadRows(first, kept) {
  const siblings = childrenOf(parentOf(first));
  const rows = siblings.slice(siblings.indexOf(first), Math.max(siblings.indexOf(kept), 0));
  pending = { holder: parentOf(first), size: siblings.length, rows: rows.map((row) => [row, row.textContent]) };
}

function forgetReadRows() {
  const stands = ([row, text]) => row.isConnected && row.textContent === text;
  if (!intact.some(stands)) {
    for (const [row] of intact) omitted.delete(row); // the page has put other rows there
    intact = [];
  }
  if (pending?.rows.every(stands) && childrenOf(pending.holder).length > pending.size) {
    for (const [row] of pending.rows) omitted.add(row);
    intact.push(...pending.rows);
  }
  pending = null;
  // An emptied row still counts for a script that takes the number of rows for its offset.
  for (const [row] of intact.splice(0, Math.max(intact.length - INTACT_ROWS, 0))) {
    row.replaceChildren?.();
    row.style?.setProperty("display", "none", "important");
    emptied.push(row);
  }
  for (const row of emptied.splice(0, Math.max(emptied.length - EMPTIED_ROWS, 0))) row.remove();
}

// ---- Pressing and scrolling

let lastRow = null, before = null;

function find([tag, classes, number, of]) {
  const alike = shown.filter(([element, given]) => given === tag && (attribute(element, "class") ?? "") === classes);
  return alike.length === of ? alike[number][0] : null;
}

function listState() {
  const holder = lastRow?.isConnected && parentOf(lastRow);
  const outer = holder && (parentOf(holder) ?? holder);
  return holder ? `${childrenOf(outer).length} ${textOf(holder)}` : null;
}

function begin([control, last, read]) {
  if (!shown.length) return true; // the press has led here, and Playwright asks again in each new document
  if ([control, last].some((element) => element && !find(element)?.isConnected)) snapshot(); // it was drawn anew
  lastRow = find(last);
  const [first, kept] = read?.map(find) ?? [];
  if (first && kept && parentOf(first) === parentOf(kept)) noteReadRows(first, kept);
  before = listState();
  timers.clear();
  if (!control) return scroll(true);
  const outer = find(control);
  if (!outer) return false;
  const inner = all(outer, "a, button");
  const element = inner.length === 1 ? inner[0] : outer; // either may listen, and a press on the inner reaches both
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    const Kind = type.startsWith("pointer") ? PointerEvent : MouseEvent;
    element.dispatchEvent(new Kind(type, { bubbles: true, cancelable: true, composed: true, view: window }));
  }
  return true;
}

// The last row goes to the top, so that a grid skips none. After that it goes on by most of a screen.
function scroll(isFirst) {
  noteScroll();
  for (let box = lastRow; ; box = parentOf(box)) {
    const isInner = box && box !== get(document, "documentElement");
    if (isInner && !/auto|scroll/.test(getComputedStyle(box).overflowY)) continue;
    const scroller = isInner ? box : get(document, "scrollingElement") ?? get(document, "documentElement");
    const top = isInner ? boxOf(box).top : 0;
    const toLastRow = isFirst && lastRow ? boxOf(lastRow).top - top : 0;
    const from = scroller.scrollTop;
    scroller.scrollBy({ top: toLastRow > 1 ? toLastRow : 0.8 * Math.min(scroller.clientHeight, innerHeight), behavior: "instant" });
    if (scroller.scrollTop > from) return true;
    if (isFirst) (isInner ? scroller : document).dispatchEvent(new Event("scroll", { bubbles: !isInner })); // too short to scroll
    if (!isInner) return false;
  }
}

const hasMoved = () => before === null || listState() !== before;
const hasSeenScroll = () => !unseenScrolls || hasMoved();
const questions = { state, looks, hasFields, sweep, snapshot, begin, scroll, hasMoved, hasSeenScroll, nameField, optionLabels, scrollOptions };

// An answer as JSON, since a text reaches tab.py in one exchange. An old library may have given arrays a `toJSON`.
function ask(question, argument, most) {
  const answer = questions[question](argument) ?? null;
  if (Array.isArray(answer)) return `[${answer.map((member) => stringify(member))}]`;
  return stringify(most && answer.length > most ? null : answer);
}

Object.defineProperty(window, "__segmenter", { value: { ask, find, beginField, optionAt } });
