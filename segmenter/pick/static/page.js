// The site's page, in a frame where nothing of its own runs. The server has marked each value with its number.

import { byId, sentence } from "./dom.js";
import { numberOf, readingsOf } from "./readings.js";

const WIDE = 800; // pixels; below it, sites turn to their layout for phones
const SMALLEST = 0.7;
const frame = byId("frame");

let address = "";
let loading = Promise.resolve();
let leaves = []; // elements, by their numbers
let marked = [];
let cursor = null;
let scale = 1;
let starts = []; // the first leaf of each record

/** It sends "point" with a leaf's number, "pick" with its readings too, and "key" with a key that it has no use for. */
export const pageView = new EventTarget();
const send = (type, detail) => pageView.dispatchEvent(new CustomEvent(type, { detail }));

export function showPageState(text, isWaiting = false) {
  byId("page-state").hidden = !text;
  Object.assign(byId("page-state").firstElementChild, { textContent: text, className: isWaiting ? "waiting" : "" });
}

/** Resolves once the page is there to be marked, which may be long before its pictures are. */
export function showPage(wanted) {
  if (wanted === address) return loading;
  address = wanted;
  leaves = [];
  showPageState("Loading the page and its styles…", true);
  const before = frame.contentDocument;
  frame.contentWindow.location.replace(wanted);
  loading = new Promise((resolve) => {
    const timer = setInterval(() => {
      const page = frame.contentDocument;
      const isThere = page && page !== before && page.URL.endsWith(wanted) && page.readyState !== "loading";
      const isStyled = isThere && [...page.querySelectorAll("link")].every((link) => link.sheet);
      if (address === wanted && !(isStyled || (isThere && page.readyState === "complete"))) return;
      clearInterval(timer);
      if (address === wanted) adopt(page);
      resolve();
    }, 20);
  });
  return loading;
}

function adopt(page) {
  const { segError, segUnfetched } = page.documentElement.dataset;
  showPageState(sentence(segError ?? ""));
  const flags = segUnfetched ? segUnfetched.split(" ").map((host) => `--allow-host ${host}`) : [];
  byId("page-note").hidden = flags.length === 0;
  byId("page-note").textContent = `Some styles are on other sites. To see them, start with ${flags.join(" ")}`;
  for (const leaf of page.querySelectorAll("[data-seg-leaf]")) leaves[numberOf(leaf)] = leaf;
  cursor = null;
  for (const type of ["click", "auxclick", "submit", "dragstart"]) {
    page.addEventListener(type, (event) => event.preventDefault(), true);
  }
  page.addEventListener("mouseup", (event) => event.button === 0 && pickByMouse(page, event));
  page.addEventListener("mouseover", ({ target }) => send("point", leafOf(target) && numberOf(leafOf(target))));
  page.addEventListener("keydown", press);
  fit();
  uncover(page);
}

/** A page that needs more room than it has is shown smaller. */
function fit() {
  const root = frame.contentDocument?.documentElement;
  const room = byId("stage").clientWidth;
  const resize = (width) => {
    scale = Math.min(Math.max(room / width, SMALLEST), 1);
    const size = `${100 / scale}%`;
    Object.assign(frame.style, { width: size, height: size, transform: `scale(${scale})` });
  };
  const styles = [...(root?.querySelectorAll("link, style") ?? [])];
  resize(styles.some((own) => own.href || /@media[^{]*width/.test(own.textContent)) ? WIDE : room);
  if (root && root.scrollWidth > root.clientWidth) resize(root.scrollWidth + 20);
}

/** No script will ever close a cookie notice that lies over the page. */
function uncover(page) {
  const { innerWidth, innerHeight } = frame.contentWindow;
  const covering = [0.5, 0.9].flatMap((share) => page.elementsFromPoint(innerWidth / 2, innerHeight * share));
  for (const cover of covering.filter((one) => getComputedStyle(one).position === "fixed")) {
    const isThePage = 2 * cover.querySelectorAll("[data-seg-leaf]").length > leaves.length;
    if (!isThePage) cover.style.setProperty("position", "static", "important");
  }
}

const leafOf = (node) => (node?.closest ? node : node?.parentElement)?.closest("[data-seg-leaf]") ?? null;

function pickByMouse(page, event) {
  const selection = page.getSelection();
  const text = selection.toString().trim();
  const leaf = (text && (leafOf(selection.anchorNode) ?? leafOf(selection.focusNode))) || leafOf(event.target);
  if (leaf) pick(leaf, text, event.shiftKey);
}

function pick(leaf, selection, asksFirst) {
  const [own, outer] = [leaf.getBoundingClientRect(), frame.getBoundingClientRect()];
  const [top, bottom] = [own.top, own.bottom].map((y) => outer.top + y * scale);
  const box = { left: outer.left + own.left * scale, top, bottom };
  const readings = readingsOf(leaf, selection);
  if (readings.length > 0) send("pick", { leaf: numberOf(leaf), readings, box, asksFirst });
}

function press(event) {
  const at = cursor ? numberOf(cursor) : null;
  const shown = (leaf) => leaf?.getClientRects().length > 0;
  const from = (number) => leaves.slice(number).find(shown);
  const moves = {
    ArrowRight: () => from(at + 1),
    ArrowLeft: () => leaves.slice(0, at).findLast(shown),
    ArrowDown: () => from(starts.find((start) => start > at) ?? at + 1),
    ArrowUp: () => from(starts.findLast((start) => start < at) ?? Math.max(at - 1, 0)),
  };
  if (moves[event.key]) {
    setCursor((cursor ? moves[event.key]() : from(starts[0] ?? 0)) ?? cursor);
    if (cursor) send("point", numberOf(cursor));
  } else if (event.key === "Enter" && cursor) pick(cursor, "", event.shiftKey);
  else return send("key", event);
  event.preventDefault();
}

function setCursor(leaf) {
  cursor?.removeAttribute("data-seg-cursor");
  cursor = leaf;
  cursor?.setAttribute("data-seg-cursor", "");
  cursor?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

export function focusPage(number) {
  frame.contentWindow.focus();
  setCursor(leaves[number] ?? cursor);
}

/** `colours` maps the numbers of leaves to their columns' colours. */
export function colourPage(colours, recordStarts) {
  starts = recordStarts;
  setCursor(null);
  frame.contentDocument?.getSelection()?.removeAllRanges();
  leaves.forEach((leaf, number) => {
    if (!colours.has(number)) leaf.removeAttribute("data-seg-colour");
    else if (leaf.dataset.segColour !== String(colours.get(number))) leaf.dataset.segColour = colours.get(number);
  });
}

/** Show where a cell's value stands, or its record if it has none. With no arguments, show nothing. */
export function markPlace(numbers = [], [start, stop] = [0, 0], value = "") {
  for (const leaf of marked) leaf.removeAttribute("data-seg-mark");
  const own = numbers.map((number) => leaves[number]).filter(Boolean);
  marked = [...own, ...leaves.slice(start, stop).filter(Boolean)];
  for (const leaf of marked) leaf.dataset.segMark = own.includes(leaf) ? "cell" : "row";
  markPart(own.length === 1 ? own[0].firstChild : null, value);
  const { top, bottom } = marked[0]?.getBoundingClientRect() ?? {};
  const isOutOfView = top < 0 || bottom > frame.contentWindow.innerHeight;
  marked[0]?.scrollIntoView({ block: isOutOfView ? "center" : "nearest", inline: "nearest" });
}

function markPart(text, value) {
  const { CSS, Highlight, Range } = frame.contentWindow;
  const start = value && text?.data && text.data !== value ? text.data.indexOf(value) : -1;
  CSS.highlights?.delete("seg-part");
  if (start < 0 || !Highlight) return;
  const range = new Range();
  range.setStart(text, start);
  range.setEnd(text, start + value.length);
  CSS.highlights.set("seg-part", new Highlight(range));
}

new ResizeObserver(fit).observe(byId("stage"));
