// MUI's grid, wider than the window and higher than its box, in pages.
import { DataGrid } from "@mui/x-data-grid";
import { createRoot } from "react-dom/client";

fetch("/rows").then((answer) => answer.json()).then((rows) => {
  const columns = Object.keys(rows[0]).map((field) => ({ field, headerName: field, width: 420 }));
  createRoot(document.getElementById("root")).render(
    <div style={{ height: 900 }}>
      <DataGrid rows={rows} columns={columns} getRowId={(row) => row.ref} initialState={{ pagination: { paginationModel: { pageSize: 25 } } }} />
    </div>,
  );
});
