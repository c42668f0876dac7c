// Calling the server, and building elements in which text stays text.

// Held in memory only, so it ends with the tab.
let token = "";

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function callout(tone, text) {
  return element("p", { className: `callout ${tone}` }, text);
}

export function table(headers, rows) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const head = element("thead", {}, row("th", headers));
  const body = element("tbody", {}, ...rows.map((cells) => row("td", cells)));
  return element("div", { className: "scroll", tabIndex: 0 }, element("table", {}, head, body));
}

/** The response, or an error with the server's own message. */
export async function call(path, { accept = "application/json", body, signal } = {}) {
  const headers = { Accept: accept, ...(token && { Authorization: `Bearer ${token}` }) };
  const method = body ? "POST" : "GET";
  const response = await fetch(path, { method, headers, body, signal }).catch(() => {
    throw new Error("The server did not answer, or a chosen file has changed. Check both, and try again.");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  throw Object.assign(new Error(refusal.error), { status: response.status });
}

/** A page's first call, which asks for the token until the server takes it. */
export async function open(path) {
  for (;;) {
    try {
      const found = await (await call(path)).json();
      byId("start").replaceChildren();
      return found;
    } catch (error) {
      if (error.status !== 401) {
        byId("start").replaceChildren(callout("error", error.message));
        throw error;
      }
      token = await askForToken();
    }
  }
}

function askForToken() {
  const input = element("input", { type: "password", required: true, pattern: " *[!-~]+ *", autocomplete: "off" });
  const form = element(
    "form",
    { className: "token" },
    token ? callout("error", "That token is wrong.") : element("p", {}, "This server needs its token."),
    element("label", {}, "Token", input),
    element("p", { className: "actions" }, element("button", { className: "primary" }, "Open")),
  );
  byId("start").replaceChildren(form);
  input.focus();
  return new Promise((resolve) => {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      resolve(input.value.trim());
    });
  });
}

/** Gives a function that cancels the work before it, so a late answer never meets a newer case. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
