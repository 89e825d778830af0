// A register in Ant Design: a search with no form over a JSON service, ten rows to a page, and routes in the fragment.
import { Button, Descriptions, Input, Select, Space, Table } from "antd";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

const ask = (path, body) =>
  fetch(path, { method: "POST", headers: { "Content-Type": "application/json", "X-Api-Key": "k3y-of-the-app" }, body: JSON.stringify(body) })
    .then((answer) => answer.json());

const columns = [
  { title: "Ref", dataIndex: "ref" },
  { title: "Title", dataIndex: "title", render: (title, row) => <a href={`#/contract/${row.ref}`}>{title}</a> },
  { title: "Supplier", dataIndex: "supplier" },
  { title: "Amount", dataIndex: "amount" },
];

function Search() {
  const [typed, setTyped] = useState({});
  const [search, setSearch] = useState({ page: 1 });
  const [found, setFound] = useState(null);
  useEffect(() => void ask("/api/search", { ...search, size: 10 }).then(setFound), [search]);
  const kinds = ["Roofing", "Survey", "Drainage"].map((label) => ({ label, value: label.toLowerCase() }));
  return (
    <>
      <Space>
        <Button onClick={() => ask("/api/x1")}>Delete all</Button>
        <Input placeholder="Supplier" onChange={(event) => setTyped({ ...typed, supplier: event.target.value })} />
        <Select placeholder="Kind" style={{ width: 160 }} options={kinds} onChange={(kind) => setTyped({ ...typed, kind })} />
        <Button onClick={() => ask("/api/x2")}>Save search</Button>
        <Button type="primary" onClick={() => setSearch({ ...typed, page: 1 })}>Search</Button>
      </Space>
      <Table
        rowKey="ref"
        loading={!found}
        columns={columns}
        dataSource={found?.rows}
        pagination={{ current: search.page, total: found?.total, onChange: (page) => setSearch({ ...search, page }) }}
      />
    </>
  );
}

function Contract({ id }) {
  const [row, setRow] = useState(null);
  useEffect(() => void fetch(`/api/contract?ref=${id}`).then((answer) => answer.json()).then(setRow), [id]);
  const items = row && ["Ref", "Supplier", "Officer"].map((label) => ({ label, children: row[label.toLowerCase()] }));
  return row && <Descriptions title={row.title} items={items} column={1} bordered />;
}

const id = location.hash.split("/")[2];
createRoot(document.getElementById("root")).render(id ? <Contract id={id} /> : <Search />);
