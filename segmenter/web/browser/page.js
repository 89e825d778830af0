// Runs in each document before the page's own scripts. It tells when the page is at rest, writes out what the page
// shows, and presses or scrolls when browser.py says so.
(() => {
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete window[name];

  // ---- Is anything still going on?

  const LONGEST_TIMER = 3000; // ms; a later one is a timeout, not work
  const LONGEST_CHAIN = 3; // timers set by timers; a longer chain is a clock
  const timers = new Set();
  const identity = Math.random();
  let changes = 0, chain = 0, workers = 0;

  const observer = new MutationObserver(() => changes++);
  const watch = (root) =>
    observer.observe(root, { subtree: true, childList: true, characterData: true, attributeFilter: ["hidden", "disabled"] });
  watch(document);

  const [setTimer, clearTimer] = [window.setTimeout, window.clearTimeout];
  window.setTimeout = (work, delay, ...rest) => {
    if (typeof work !== "function") return setTimer(work, delay, ...rest);
    const depth = chain + 1;
    const id = setTimer(() => {
      timers.delete(id);
      chain = depth;
      try {
        work.apply(window, rest);
      } finally {
        queueMicrotask(() => queueMicrotask(() => (chain = 0))); // what awaits the timer is part of its chain
      }
    }, delay);
    if (depth <= LONGEST_CHAIN && !(delay > LONGEST_TIMER)) timers.add(id);
    return id;
  };
  window.clearTimeout = (id) => (timers.delete(id), clearTimer(id));

  window.Worker = new Proxy(Worker, {
    construct(target, args, newTarget) {
      const worker = Reflect.construct(target, args, newTarget);
      worker.addEventListener("message", () => changes++);
      workers++;
      return worker;
    },
  });

  const roots = new WeakMap(); // closed ones too
  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    roots.set(this, root);
    watch(root);
    return root;
  };

  // ---- What the page shows, as HTML that parses back to the same tree

  const words = (text) => new Set(text.split(" "));
  const VOID = words("area base br col embed frame hr img input link meta param source track wbr");
  const LEFT_OUT = words("noscript style template");
  const ENDS_PARAGRAPH = "address,article,aside,blockquote,div,dl,figure,footer,form,h1,h2,h3,h4,h5,h6,header,hr,li,ol,p,pre,section,table,ul";
  const ROW_GROUPS = words("tbody tfoot thead");
  const TABLE_PARTS = words("caption col colgroup tbody td tfoot th thead tr");
  const LEFT_BEHIND = 1000; // px above its list, where a recycling scroller parks the rows that it does not use
  let shown = []; // the last snapshot's elements, each with the tag that it was given

  const escaped = (text) => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;

  function childrenOf(element) {
    const root = roots.get(element) ?? element.shadowRoot;
    const assigned = element.localName === "slot" ? element.assignedNodes() : [];
    const nodes = assigned.length ? assigned : [...(root ?? element).childNodes];
    return nodes.flatMap((node) => (node.localName === "slot" ? childrenOf(node) : omitted.has(node) ? [] : [node]));
  }

  // A virtual grid places its rows by coordinates, in any order.
  function inReadingOrder(element, nodes) {
    const elements = nodes.filter((node) => node instanceof Element);
    const isPlaced = (child) => getComputedStyle(child).position === "absolute" && child.className === elements[0].className;
    const isRow = (child) => child.hasAttribute("aria-rowindex");
    if (elements.length < 3 || nodes.some((node) => node instanceof Text && node.data.trim())) return nodes;
    if (elements.every(isRow)) return elements.sort((a, b) => a.ariaRowIndex - b.ariaRowIndex);
    if (!elements.every((child) => getComputedStyle(child).position === "absolute")) return nodes;
    const top = element.getBoundingClientRect().top;
    const boxes = elements.map((child) => [child, child.getBoundingClientRect()]);
    if (elements.filter(isPlaced).length < 2 && new Set(boxes.map(([, box]) => box.height)).size > 1) return nodes;
    return boxes
      .filter(([, box]) => box.bottom > top - LEFT_BEHIND)
      .sort(([, a], [, b]) => Math.round(a.top - b.top) || a.left - b.left)
      .map(([child]) => child);
  }

  // The parser allows only rows and cells in a table, and those nowhere else. Null means: just its children.
  function tagFor(element, parent, open) {
    const tag = element.localName.toLowerCase();
    const holds = (...tags) => childrenOf(element).some((child) => tags.includes(child.localName));
    if (parent === "tr") return tag === "td" || tag === "th" ? tag : holds("td", "th") ? null : "td";
    if (parent === "table" && (ROW_GROUPS.has(tag) || tag === "caption" || tag === "colgroup")) return tag;
    if (parent === "table" || ROW_GROUPS.has(parent)) return tag !== "tr" && holds("tr", "tbody") ? null : "tr";
    if (TABLE_PARTS.has(tag)) return parent === "colgroup" ? tag : "div";
    if (tag === "p" && element.querySelector(ENDS_PARAGRAPH)) return "div";
    return open.has(tag) ? "span" : tag;
  }

  function attributesOf(element, tag, style, parentStyle) {
    const attributes = Object.fromEntries([...element.attributes].map(({ name, value }) => [name, value]));
    if (tag !== "a" && element.localName === "a" && attributes.href) attributes["data-href"] = attributes.href;
    if (tag === "option" || tag === "input") {
      const name = tag === "option" ? "selected" : "checked";
      element[name] ? (attributes[name] = "") : delete attributes[name];
    }
    const isUnseen = style.display === "none" || style.visibility === "hidden";
    if (isUnseen && tag !== "head" && !element.closest("head, select, svg")) attributes.hidden = "";
    const points = style.cursor === "pointer" && parentStyle?.cursor !== "pointer";
    if (points && !["a", "button", "input", "label", "option", "select", "summary", "tr"].includes(tag)) attributes.role ??= "button";
    return Object.entries(attributes).map(([name, value]) => ` ${name}="${escaped(value)}"`).join("");
  }

  function write(node, out, parent, parentStyle, open) {
    if (node instanceof Text) return void out.push(escaped(node.data));
    if (!(node instanceof Element) || LEFT_OUT.has(node.localName)) return;
    if (node.localName === "script") {
      const isData = node.type.includes("json") && !node.text.includes("</");
      return void (isData && out.push(`<script type="${escaped(node.type)}" id="${escaped(node.id)}">${node.text}</script>`));
    }
    const style = getComputedStyle(node);
    const tag = tagFor(node, parent, open);
    const inner = ["a", "button", "form"].includes(tag) ? new Set([...open, tag]) : open;
    // Style sheets make blocks of inline elements, whose texts must not run together.
    const space = style.display.startsWith("inline") || style.display === "contents" ? "" : " ";
    if (tag) {
      shown.push([node, tag]);
      out.push(`${parent === "pre" ? "" : space}<${tag}${attributesOf(node, tag, style, parentStyle)}>`);
      if (tag === "pre" || tag === "textarea") out.push("\n");
    }
    if (VOID.has(tag)) return;
    const children = tag === "iframe" ? [] : inReadingOrder(node, childrenOf(node));
    const isLoose = tag === "tr" && children.some((child) => child instanceof Text && child.data.trim());
    if (isLoose) out.push("<td>");
    for (const child of children) write(child, out, isLoose ? "td" : tag ?? parent, style, inner);
    if (tag) out.push(`</${tag}>${parent === "pre" ? "" : space}`);
  }

  function snapshot() {
    const out = [document.doctype ? "<!doctype html>" : ""];
    forgetReadRows();
    shown = [];
    write(document.documentElement, out, null, null, new Set());
    return out.join("");
  }

  // ---- A list that grows: its old rows are left out of snapshots, then emptied, then removed

  const INTACT_ROWS = 200, EMPTIED_ROWS = 10000;
  let omitted = new WeakSet(), intact = [], emptied = [], pending = null;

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
    const alike = shown.filter(([element, given]) => given === tag && (element.getAttribute("class") ?? "") === classes);
    return alike.length === of ? alike[number][0] : null;
  }

  function listState() {
    const holder = lastRow?.isConnected && parentOf(lastRow);
    const outer = holder && (parentOf(holder) ?? holder);
    const text = (node) => (node instanceof Text ? node.data : node instanceof Element ? childrenOf(node).map(text).join("") : "");
    return holder ? `${childrenOf(outer).length} ${text(holder)}` : null;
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
    const element = find(control);
    if (!element) return false;
    for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
      const Kind = type.startsWith("pointer") ? PointerEvent : MouseEvent;
      element.dispatchEvent(new Kind(type, { bubbles: true, cancelable: true, composed: true, view: window }));
    }
    return true;
  }

  // The last row goes to the top, so that a grid skips none. After that it goes on by most of a screen.
  function scroll(isFirst) {
    for (let box = lastRow; ; box = parentOf(box)) {
      const isInner = box && box !== document.documentElement;
      if (isInner && !/auto|scroll/.test(getComputedStyle(box).overflowY)) continue;
      const scroller = isInner ? box : document.scrollingElement ?? document.documentElement;
      const top = isInner ? box.getBoundingClientRect().top : 0;
      const toLastRow = isFirst && lastRow ? lastRow.getBoundingClientRect().top - top : 0;
      const from = scroller.scrollTop;
      scroller.scrollBy({ top: toLastRow > 1 ? toLastRow : 0.8 * Math.min(scroller.clientHeight, innerHeight), behavior: "instant" });
      if (scroller.scrollTop > from) return true;
      if (isFirst) (isInner ? scroller : document).dispatchEvent(new Event("scroll", { bubbles: !isInner })); // too short to scroll
      if (!isInner) return false;
    }
  }

  const state = () => ({
    changes: document.readyState === "complete" ? identity + changes : Math.random(),
    busy: timers.size > 0,
    workers,
  });
  const hasMoved = () => before === null || listState() !== before;
  Object.defineProperty(window, "__segmenter", { value: { state, snapshot, begin, scroll, hasMoved } });
})();
