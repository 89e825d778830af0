// What the page shows, as HTML that parses back to the same tree.

const VOID = words("area base br col embed frame hr img input link meta param source track wbr");
const LEFT_OUT = words("noscript style template");
const ENDS_PARAGRAPH = "address,article,aside,blockquote,div,dl,figure,footer,form,h1,h2,h3,h4,h5,h6,header,hr,li,ol,p,pre,section,table,ul";
const ROW_GROUPS = words("tbody tfoot thead");
const TABLE_PARTS = words("caption col colgroup tbody td tfoot th thead tr");
const LEFT_BEHIND = 1000; // px above its list, where a recycling scroller parks the rows that it does not use
const ROUTE = /^#[/!]./;
let shown = []; // the last snapshot's elements, each with the tag that it was given

const escaped = (text) => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

// A virtual grid places its rows by coordinates, in any order.
function inReadingOrder(element, nodes) {
  const elements = nodes.filter((node) => node instanceof Element);
  const isPlaced = (child) => getComputedStyle(child).position === "absolute" && attribute(child, "class") === attribute(elements[0], "class");
  const isRow = (child) => attribute(child, "aria-rowindex") !== null;
  if (elements.length < 3 || nodes.some((node) => node instanceof Text && node.data.trim())) return nodes;
  if (elements.every(isRow)) return elements.sort((a, b) => a.ariaRowIndex - b.ariaRowIndex);
  if (!elements.every((child) => getComputedStyle(child).position === "absolute")) return nodes;
  const top = boxOf(element).top;
  const boxes = elements.map((child) => [child, boxOf(child)]);
  if (elements.filter(isPlaced).length < 2 && new Set(boxes.map(([, box]) => box.height)).size > 1) return nodes;
  return boxes
    .filter(([, box]) => box.bottom > top - LEFT_BEHIND)
    .sort(([, a], [, b]) => Math.round(a.top - b.top) || a.left - b.left)
    .map(([child]) => child);
}

// The parser allows only rows and cells in a table, and those nowhere else. Null means: just its children.
function tagFor(element, parent, open) {
  const tag = tagOf(element).toLowerCase();
  const holds = (...tags) => childrenOf(element).some((child) => tags.includes(tagOf(child)));
  if (parent === "tr") return tag === "td" || tag === "th" ? tag : holds("td", "th") ? null : "td";
  if (parent === "table" && (ROW_GROUPS.has(tag) || tag === "caption" || tag === "colgroup")) return tag;
  if (parent === "table" || ROW_GROUPS.has(parent)) return tag !== "tr" && holds("tr", "tbody") ? null : "tr";
  if (TABLE_PARTS.has(tag)) return parent === "colgroup" ? tag : "div";
  if (tag === "p" && call(element, "querySelector", ENDS_PARAGRAPH)) return "div";
  return open.has(tag) ? "span" : tag;
}

function isSentByScript(form) {
  return /^(#.*|javascript:.*|)$/i.test(attribute(form, "action") ?? "") && (takesSubmits || get(form, "onsubmit") !== null);
}

function attributesOf(element, tag, style, parentStyle) {
  const attributes = Object.fromEntries([...get(element, "attributes")].map(({ name, value }) => [name, value]));
  if (ROUTE.test(attributes.href ?? "")) attributes.href = element.href; // elsewhere a fragment is no link
  if (tag === "form" && isSentByScript(element)) attributes["data-sent-by-script"] = "";
  if (fieldNames.has(element)) attributes["data-field-name"] = fieldNames.get(element);
  if (wholeGrids.has(element)) attributes["aria-colcount"] = String(wholeGrids.get(element));
  if (tag !== "a" && tagOf(element) === "a" && attributes.href) attributes["data-href"] = attributes.href;
  if (tag === "option" || tag === "input") {
    const name = tag === "option" ? "selected" : "checked";
    element[name] ? (attributes[name] = "") : delete attributes[name];
  }
  const isUnseen = style.display === "none" || style.visibility === "hidden";
  if (isUnseen && tag !== "head" && !call(element, "closest", "head, select, svg")) attributes.hidden = "";
  const points = style.cursor === "pointer" && parentStyle?.cursor !== "pointer";
  if (points && !["a", "button", "input", "label", "option", "select", "summary", "tr"].includes(tag)) attributes.role ??= "button";
  return Object.entries(attributes).map(([name, value]) => ` ${name}="${escaped(value)}"`).join("");
}

function write(node, out, parent, parentStyle, open) {
  if (node instanceof Text) return void out.push(escaped(node.data));
  if (!(node instanceof Element) || LEFT_OUT.has(tagOf(node)) || joinedParts.has(node)) return;
  if (tagOf(node) === "script") {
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
  for (const cell of wholeRows.get(node) ?? []) {
    out.push(cell.html);
    shown.push(...cell.shown);
  }
  const children = tag === "iframe" || wholeRows.has(node) ? [] : inReadingOrder(node, childrenOf(node));
  const isLoose = tag === "tr" && children.some((child) => child instanceof Text && child.data.trim());
  if (isLoose) out.push("<td>");
  for (const child of children) write(child, out, isLoose ? "td" : tag ?? parent, style, inner);
  if (tag) out.push(`</${tag}>${parent === "pre" ? "" : space}`);
}

function snapshot() {
  const out = [get(document, "doctype") ? "<!doctype html>" : ""];
  forgetReadRows();
  joinRows();
  shown = [];
  write(get(document, "documentElement"), out, null, null, new Set());
  return out.join("");
}
