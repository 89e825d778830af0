// What each of the user's steps does to the choices. Each gives a function for `change`.

const pairs = (table) => table.columns.map(({ name, source }) => [name, source]);

/** The name by which examples know a column that may have been renamed. */
export const sourceOf = (table, name) => table.columns.find((column) => column.name === name)?.source ?? name;

export const example =
  (name, value, row, isOnDetailPage) =>
  ({ choices, columns }) => {
    const source = sourceOf({ columns }, name);
    if (source === name && columns.some((column) => column.source === name && column.name !== name)) {
      throw new Error(`a renamed column was called ${name}: choose another name`);
    }
    const isReplaced = (own) => own.name === source && (own.value === value || (row !== null && own.row === row));
    return {
      examples: [...choices.examples.filter((own) => !isReplaced(own)), { name: source, value, row }],
      dropped: (choices.dropped ?? []).filter((own) => own !== source),
      details: choices.details || isOnDetailPage,
    };
  };

export const withoutExample =
  ({ name, value }) =>
  ({ choices }) => ({ examples: choices.examples.filter((own) => own.name !== name || own.value !== value) });

/** A column that examples made takes its name from them, and so needs no --columns. */
export const rename = (column, name) => (table) => {
  const { examples, columns, dropped } = table.choices;
  if (table.columns.some((other) => other.name === name)) throw new Error(`another column is called ${name}`);
  const isTaught = !column.isAddress && examples.some((own) => own.name === column.source);
  const isFree = !table.columns.some((other) => other.source === name) && !dropped.includes(name);
  if (!isTaught || !isFree || column.isDetail || name.startsWith("detail_")) {
    return { columns: pairs(table).map((pair) => (pair[0] === column.name ? [name, pair[1]] : pair)) };
  }
  return {
    examples: examples.map((own) => (own.name === column.source ? { ...own, name } : own)),
    columns: columns?.map((pair) => (pair[1] === column.source ? [name, name] : pair)) ?? null,
  };
};

export const move = (column, by) => (table) => {
  const columns = pairs(table);
  const from = columns.findIndex(([name]) => name === column.name);
  columns.splice(Math.max(from + by, 0), 0, ...columns.splice(from, 1));
  return { columns };
};

export const drop = (column) => (table) => ({
  columns: pairs(table).filter(([name]) => name !== column.name),
  dropped: [...table.choices.dropped, column.source],
});

export const restore = (source) => (table) => ({ dropped: table.choices.dropped.filter((own) => own !== source) });

/** Another list has other columns. */
export const list = (number) => () => ({
  list_number: number,
  examples: [],
  columns: null,
  dropped: [],
});

export const details = (isWanted) => (table) => {
  const lost = new Set(table.columns.filter((own) => own.isDetail && !isWanted).map((own) => own.source));
  return { details: isWanted, examples: table.choices.examples.filter((own) => !lost.has(own.name)) };
};
