// Calls to the command that serves this page. Addresses are relative, so each carries the token.

export async function send(method, path, body) {
  let response;
  try {
    response = await fetch(path, { method, body: body && JSON.stringify(body) });
  } catch {
    throw new Error("the command has ended: start segmenter pick again");
  }
  if (response.ok) return response;
  const isJson = response.headers.get("Content-Type") === "application/json";
  const message = isJson ? (await response.json()).error : await response.text();
  throw Object.assign(new Error(message), { status: response.status });
}

export const get = async (path) => (await send("GET", path)).json();

export const post = async (path, body) => (await send("POST", path, body)).json();
