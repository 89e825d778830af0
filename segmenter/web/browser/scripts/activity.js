// Is anything still going on, and does the page look as if it waits for something?

const LONGEST_TIMER = 3000; // ms; a later one is as a rule a timeout, and not work
const LONGEST_CHAIN = 3; // timers set by timers; a longer chain is a clock
const LONGEST_POLL = 1000; // ms between the looks of a page that watches its scroll position by a clock
const timers = new Map(); // that are work, with their delays
const clocks = new Map(); // all other timers and intervals, with their delays and when each is first due
const identity = Math.random();
let changes = 0, restyles = 0, chain = 0, workers = 0;

const observer = new MutationObserver((records) => {
  const isText = ({ attributeName }) => [null, "hidden", "disabled", "aria-busy"].includes(attributeName);
  records.some(isText) ? changes++ : restyles++;
});
const watch = (root) => observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
watch(document);

const { setTimeout: setTimer, setInterval: setRepeating, clearTimeout: clearTimer, requestAnimationFrame: onFrame } = window;
const noteClock = (id, delay) => clocks.set(id, { delay, due: Date.now() + delay });
window.setTimeout = (work, delay, ...rest) => {
  if (typeof work !== "function") return setTimer(work, delay, ...rest);
  const depth = chain + 1;
  const id = setTimer(() => {
    timers.delete(id);
    clocks.delete(id);
    chain = depth;
    try {
      work.apply(window, rest);
    } finally {
      queueMicrotask(() => queueMicrotask(() => (chain = 0))); // what awaits the timer is part of its chain
    }
  }, delay);
  depth <= LONGEST_CHAIN && !(delay > LONGEST_TIMER) ? timers.set(id, Number(delay) || 0) : noteClock(id, Number(delay) || 0);
  return id;
};
window.setInterval = (work, delay, ...rest) => {
  const id = setRepeating(work, delay, ...rest);
  noteClock(id, Number(delay) || 0);
  return id;
};
window.clearTimeout = window.clearInterval = (id) => (timers.delete(id), clocks.delete(id), clearTimer(id));
window.requestAnimationFrame = (work) => (restyles++, onFrame(work));

// A page hears of a scroll in its next frame, and may only act on it when one of its clocks next strikes.
let unseenScrolls = 0;
function noteScroll() {
  const polls = [...clocks.values()].map(({ delay }) => delay).filter((delay) => delay <= LONGEST_POLL);
  unseenScrolls++;
  onFrame(() => setTimer(() => unseenScrolls--, Math.max(0, ...polls)));
}

window.Worker = new Proxy(Worker, {
  construct(target, args, newTarget) {
    const worker = Reflect.construct(target, args, newTarget);
    worker.addEventListener("message", () => changes++);
    workers++;
    return worker;
  },
});

const attachShadow = Element.prototype.attachShadow;
Element.prototype.attachShadow = function (options) {
  const root = attachShadow.call(this, options);
  roots.set(this, root);
  watch(root);
  return root;
};

let takesSubmits = false; // some script listens for forms that are sent
const listen = EventTarget.prototype.addEventListener;
EventTarget.prototype.addEventListener = function (type, ...rest) {
  takesSubmits ||= type === "submit";
  return listen.call(this ?? window, type, ...rest);
};

const state = () => ({
  changes: get(document, "readyState") === "complete" ? identity + changes : Math.random(),
  restyles,
  timer: timers.size ? Math.min(...timers.values()) / 1000 : null,
  due: clocks.size ? (Math.min(...[...clocks.values()].map(({ due }) => due)) - Date.now()) / 1000 : null,
  workers,
});

const ASIDE = "nav, header, footer, aside, [role=navigation], [role=banner], [role=contentinfo]";
const LOADERS = "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), [class*=spinner i], [class*=skeleton i], [class*=spinning i]";
const LOADING = "loading|searching|please wait|lädt|wird geladen|chargement|cargando|carregando|caricamento|загрузка|加载中|読み込み中";
const SAYS_LOADING = new RegExp(`^\\W*(${LOADING})(.{0,30}(\\.\\.\\.|…)|\\.?)$`, "im");
const SAYS_NONE = /\b(no|0|zero) (\w+ ){0,2}(results?|data|rows|records|match\w*|hits|items|entries|found)|nothing|keine|aucun|ningún|nenhum/i;
const LISTS = "table, [role=grid], [role=table], [role=list], ul, ol, [id*=result i], [class*=results i], #root, #app";
const LEAST_TEXT = 40, MUCH_TEXT = 600; // characters
const sizeOf = (elements) => elements.reduce((sum, one) => sum + textOf(one).trim().length, 0);

// A row of a table's data, or three items that are more than a menu's links or a form's fields.
function isRowOf(element) {
  if (call(element, "matches", "tr, [role=row]")) return all(element, "td, [role=gridcell], [role=cell]").filter((cell) => sizeOf([cell])).length > 1;
  const isItem = (one) => tagOf(one) === tagOf(element) && attribute(one, "class") === attribute(element, "class");
  const hasFacts = (one) => sizeOf([one]) > sizeOf(all(one, "a, label, button, option")) && !all(one, "input[type=text]").length;
  return !get(element, "previousElementSibling") && [...get(parentOf(element), "children")].filter((one) => isItem(one) && hasFacts(one)).length > 2;
}

// What a person would make of the page. It is "loading" if it says so in place of its content, "updating" if it says so
// beside that, "empty" if the place for its rows is, and else "full".
function looks() {
  const body = get(document, "body");
  if (!body) return "empty";
  const isShown = (one) => !call(one, "closest", ASIDE) && isVisible(one);
  const shown = (selector) => all(body, selector).filter(isShown);
  const text = get(body, "innerText"), size = sizeOf([body]) - sizeOf(all(body, `${ASIDE}, h1`));
  const hasRows = all(body, "tr, li, div, article, [role=row]").some((one) => isRowOf(one) && isShown(one));
  if (shown(LOADERS).some((one) => boxOf(one).height > 0) || SAYS_LOADING.test(text)) return hasRows || size > MUCH_TEXT ? "updating" : "loading";
  if (hasRows || SAYS_NONE.test(text)) return "full";
  const isBare = (list) => sizeOf([list]) === sizeOf(all(list, "th, caption, [role=columnheader]"));
  return size < LEAST_TEXT || (size < MUCH_TEXT && shown(LISTS).some(isBare)) ? "empty" : "full";
}

const hasFields = () => all(document, "input:not([type=hidden]), select").some((one) => !one.closest(ASIDE) && isVisible(one));
