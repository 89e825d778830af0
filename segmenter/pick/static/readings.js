// What a click on the site's page may mean. These are only texts to give as examples: the server finds the column.

const MOST_LEAVES = 12; // of the element round a value

export const numberOf = (leaf) => Number(leaf.dataset.segLeaf);

const tidy = (text) => text.replace(/\s+/g, " ").trim();

const textOf = (leaf) => leaf.dataset.segValue ?? (leaf.localName === "seg-text" ? tidy(leaf.textContent) : "");

function wider(leaf) {
  for (let above = leaf.parentElement; above; above = above.parentElement) {
    const leaves = [...above.querySelectorAll("seg-text")].filter(textOf);
    if (leaves.length > MOST_LEAVES) break;
    if (leaves.length > 1) return tidy(leaves.map(textOf).join(" "));
  }
  return "";
}

/** Each has a `kind`, a `label` and a `value`. The likeliest comes first. */
export function readingsOf(leaf, selection) {
  const text = textOf(leaf);
  return [
    { kind: "text", label: "Selection", value: tidy(selection) },
    { kind: "text", label: "Text", value: text },
    { kind: "text", label: "With the text round it", value: text && wider(leaf) },
    { kind: "picture", label: "Picture's address", value: leaf.dataset.segPicture },
    { kind: "link", label: "Link's address", value: leaf.closest("[data-seg-link]")?.dataset.segLink },
  ].filter(({ value }, place, all) => value && all.findIndex((other) => other.value === value) === place);
}

/** The reading that is like the column's other values. */
export function readingFor(column, readings) {
  const filled = column.values.filter(Boolean);
  const addresses = filled.filter((value) => /^(https?|file):\S+$/.test(value));
  if (!column.isAddress && 2 * addresses.length <= filled.length) return readings[0];
  const isPictures = addresses.some((value) => /\.(avif|gif|jpe?g|png|svg|webp)\b/i.test(value)) && !column.isAddress;
  return readings.find(({ kind }) => kind === (isPictures ? "picture" : "link")) ?? readings[0];
}
