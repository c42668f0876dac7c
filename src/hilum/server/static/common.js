// Calling the server, and building elements in which text stays text.

// Held in memory only, so it ends with the tab.
let token = "";
let asking;

// A proxy words its own refusals, and some of the server's are meant for programs.
const RESTARTING = "The server is not answering, and may be restarting. Try again in a moment.";
const REFUSALS = {
  400: "The upload did not arrive whole. Try again.",
  403: `The server does not take requests from a page at ${location.host}. Ask whoever runs it to allow that name.`,
  502: RESTARTING,
  504: "The answer took longer than the connection allows. Try again, with fewer cases if it was a table.",
};
const PROXY_REFUSALS = {
  413: "This is more than the connection takes at once. Send less, or ask whoever runs the server to raise its proxy's limit.",
  503: RESTARTING,
};

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function callout(tone, text) {
  return element("p", { className: `callout ${tone}` }, text);
}

/**
 * The response, or an error in plain words. It asks for the token whenever the server does.
 * With `model`, a fingerprint, a server that now has another model answers 409.
 */
export async function call(path, { accept = "application/json", body, signal, model = "any" } = {}) {
  for (let typed = false; ; typed = true) {
    const sent = token;
    const headers = { Accept: accept, "Hilum-Page": model, ...(sent && { Authorization: `Bearer ${sent}` }) };
    const response = await fetch(path, { method: body ? "POST" : "GET", headers, body, signal }).catch(() => {
      throw new Error("The server did not answer, or a chosen file has changed. Check both, and try again.");
    });
    const { status } = response;
    if (response.ok) return response;
    if (status !== 401) {
      const own = await response.json().catch(() => ({}));
      const message = REFUSALS[status] ?? own.error ?? PROXY_REFUSALS[status] ?? `The server failed (error ${status}).`;
      throw Object.assign(new Error(message), { status });
    }
    if (sent === token) await (asking ??= askForToken(typed));
  }
}

/** A page's first call, whose failure stands at its top. */
export async function open(path) {
  try {
    return await (await call(path)).json();
  } catch (error) {
    byId("start").replaceChildren(callout("error", error.message));
    throw error;
  }
}

function askForToken(wasWrong) {
  const input = element("input", { type: "password", required: true, pattern: " *[!-~]+ *", autocomplete: "off" });
  const why = token ? "The server's token has changed. What you entered is kept." : "This server needs its token.";
  const form = element(
    "form",
    { className: "token" },
    wasWrong ? callout("error", "That token is wrong.") : callout("", why),
    element("label", {}, "Token", input),
    element("p", { className: "actions" }, element("button", { className: "primary" }, "Open")),
  );
  byId("start").replaceChildren(form);
  input.focus();
  return new Promise((resolve) => {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      [token, asking] = [input.value.trim(), undefined];
      form.remove();
      resolve();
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
