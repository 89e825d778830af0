// These files run as one function in each document, before the page's own scripts. tab.py calls what steps.js exports.

for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete window[name];

// A page may declare a global with any of these names.
const { Array, Date, Element, Event, Map, Math, MouseEvent, Number, Object, PointerEvent, Reflect, Set, Text } = window;
const { WeakMap, WeakSet, RegExp, queueMicrotask } = window;
const { stringify } = JSON;
const getComputedStyle = window.getComputedStyle.bind(window);

// A form's field hides the form's property of the same name, and a named picture or form hides the document's.
const get = (node, name) => Reflect.get(Object.getPrototypeOf(node), name, node);
const call = (node, name, ...args) => get(node, name).apply(node, args);
const attribute = (element, name) => call(element, "getAttribute", name);
const boxOf = (element) => call(element, "getBoundingClientRect");
const all = (root, selector) => [...call(root, "querySelectorAll", selector)];
const tagOf = (node) => get(node, "localName");
const words = (text) => new Set(text.split(" "));

const roots = new WeakMap(); // shadow roots, closed ones too
let omitted = new WeakSet(); // rows that were read, and are left out of snapshots

const parentOf = (node) => get(node, "assignedSlot") ?? get(node, "parentElement") ?? get(node, "parentNode")?.host ?? null;

function childrenOf(element) {
  const root = roots.get(element) ?? get(element, "shadowRoot");
  const assigned = tagOf(element) === "slot" ? element.assignedNodes() : [];
  const nodes = assigned.length ? assigned : [...get(root ?? element, "childNodes")];
  return nodes.flatMap((node) => (tagOf(node) === "slot" ? childrenOf(node) : omitted.has(node) ? [] : [node]));
}

function textOf(node) {
  if (node instanceof Text) return node.data;
  return node instanceof Element && !["script", "style"].includes(tagOf(node)) ? childrenOf(node).map(textOf).join("") : "";
}

const isVisible = (element) => call(element, "checkVisibility", { visibilityProperty: true, opacityProperty: true });
