// The page at /: the model's verdict, one case with its explanation, and a table of cases.

import { byId, call, callout, element, latestOnly, open } from "./common.js";
import { acceptDrops, buildInputs } from "./inputs.js";
import { namedFiles, pathOf } from "./uploads.js";

const RESULTS = ["answer", "explanation", "rows"];
let schema;
let inputs = new Map();

// A file dropped beside its zone would otherwise replace the page.
for (const kind of ["dragover", "drop"]) {
  addEventListener(kind, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}

await showModel();
for (const id of ["sheet", "files"]) acceptDrops(byId(id).parentElement, byId(id));
onSubmit(byId("case"), [byId("answer"), byId("explanation")], predictCase);
onSubmit(byId("table"), [byId("rows")], predictTable);
byId("work").hidden = false;
// A tab may stay open across a restart, with the last model's verdict.
document.addEventListener("visibilitychange", () => document.hidden || ask("schema").catch(() => {}));

/** Gives the names of the inputs whose entries the form could not keep. */
async function showModel() {
  const card = await open("card");
  const classes = card.classes.length <= 4 ? card.classes.join(card.positive === null ? ", " : " or ") : "";
  byId("title").textContent = classes ? `${card.label}: ${classes}` : card.label;
  document.title = `hilum: ${card.label}`;
  byId("model").replaceChildren(adopted(card.html));
  schema = card.schema;
  let lost;
  [inputs, lost] = buildInputs(schema.columns, inputs);
  return lost;
}

/** Calls the model that the page shows. If the server has another by now, the page follows it. */
async function ask(path, options) {
  try {
    return await call(path, { ...options, model: schema.fingerprint });
  } catch (error) {
    if (error.status !== 409) throw error;
  }
  for (const id of RESULTS) byId(id).replaceChildren();
  const lost = await showModel();
  const kept = `What you entered is kept${lost.length ? `, except what this model does not take: ${lost.join(", ")}` : ""}.`;
  const message = `The server now has another model. ${kept} Read its verdict, check the form, and ask again.`;
  byId("start").replaceChildren(callout("warning", message));
  byId("start").focus();
  throw Object.assign(new Error(message), { status: 409 });
}

/** A result is cleared as soon as its form changes, so it never stands under another case. */
function onSubmit(form, places, work) {
  const begin = latestOnly();
  const clear = () => {
    for (const place of places) place.replaceChildren();
    return begin();
  };
  form.addEventListener("input", clear);
  form.addEventListener("reset", clear);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const signal = clear();
    byId("start").querySelector(":scope > .callout")?.remove();
    let current;
    const next = (place, doing) => {
      current = place;
      place.replaceChildren(element("p", { className: "muted" }, doing));
    };
    try {
      await work(signal, next);
    } catch (error) {
      if (signal.aborted || error.status === 409) return;
      current.replaceChildren(callout("error", error.message));
      current.focus();
    }
  });
}

function checkSize(body) {
  const bytes = [...body.values()].reduce((sum, value) => sum + (value.size ?? value.length), 0);
  if (bytes > schema.max_upload_bytes) {
    const [size, limit] = [bytes, schema.max_upload_bytes].map((each) => (each / 1e6).toFixed(1));
    throw new Error(`This is ${size} MB, and the server takes ${limit} MB at once. Send less.`);
  }
}

async function predictCase(signal, next) {
  const body = new FormData();
  for (const [name, { control }] of inputs) {
    const value = control.files ? control.files[0] : control.value;
    if (value) body.append(name, value);
  }
  next(byId("answer"), "Scoring…");
  if (body.keys().next().done) throw new Error("The form is empty. Give at least one input.");
  checkSize(body);
  const answer = await (await ask("predict", { body, signal })).json();
  byId("answer").replaceChildren(adopted(answer.html));
  byId("answer").focus();

  next(byId("explanation"), "Working out why…");
  const page = await (await ask("explain", { body, signal, accept: "text/html" })).text();
  const main = page.slice(page.indexOf("<main>") + "<main>".length, page.lastIndexOf("</main>"));
  byId("explanation").replaceChildren(adopted(main));
}

async function predictTable(signal, next) {
  const body = new FormData();
  body.append("table", byId("sheet").files[0]);
  next(byId("rows"), "Scoring the table…");
  checkSize(body);
  const chosen = [byId("files").files, byId("folder").files];
  if (chosen.some((files) => files.length)) {
    const { files } = await (await ask("table/files", { body, signal })).json();
    for (const file of namedFiles(files, ...chosen)) body.append("files", file, pathOf(file));
    checkSize(body);
  }
  const { html, csv } = await (await ask("table", { body, signal })).json();
  // Excel reads UTF-8 only after a byte-order mark.
  const mark = /[^\0-\x7f]/.test(csv) ? "\ufeff" : "";
  const href = URL.createObjectURL(new Blob([mark, csv], { type: "text/csv" }));
  signal.addEventListener("abort", () => URL.revokeObjectURL(href));
  byId("rows").replaceChildren(adopted(html));
  byId("download").href = href;
  byId("rows").focus();
}

/** Elements from markup that the server wrote, with users' text escaped. */
function adopted(html) {
  // The policy refuses style attributes in markup, and allows those that this script sets.
  const { content } = element("template", { innerHTML: html.replaceAll(' style="', ' data-style="') });
  const nodes = document.importNode(content, true);
  for (const styled of nodes.querySelectorAll("[data-style]")) styled.style.cssText = styled.dataset.style;
  return nodes;
}
