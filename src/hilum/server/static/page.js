// The page at /: one case with its explanation, and a table of cases.

import { byId, call, callout, element, latestOnly, open, table } from "./common.js";
import { acceptDrops, buildInputs } from "./inputs.js";

const ROWS_SHOWN = 50;

const percent = (share) => (share > 0.999 ? ">99.9%" : share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);

// A file dropped beside its zone would otherwise replace the page.
for (const kind of ["dragover", "drop"]) {
  addEventListener(kind, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}

const schema = await open("schema");
const controls = buildInputs(schema.columns);
describe(await (await call("card")).json());
for (const id of ["sheet", "files"]) acceptDrops(byId(id).parentElement, byId(id));
onSubmit(byId("case"), [byId("answer"), byId("explanation")], predictCase);
onSubmit(byId("table"), [byId("rows")], predictTable);
byId("work").hidden = false;

function describe(card) {
  const classes = card.classes.join(card.positive === null ? ", " : " or ");
  byId("title").textContent = classes ? `${card.label}: ${classes}` : card.label;
  document.title = `hilum: ${card.label}`;
  byId("about").textContent = card.metrics?.verdict?.[0] ?? `Method: ${card.method}.`;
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
    let current;
    const next = (place, doing) => {
      current = place;
      place.replaceChildren(element("p", { className: "muted" }, doing));
    };
    try {
      await work(signal, next);
    } catch (error) {
      if (signal.aborted) return;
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
  for (const [name, control] of controls) {
    const value = control.files ? control.files[0] : control.value;
    if (value) body.append(name, value);
  }
  next(byId("answer"), "Scoring…");
  checkSize(body);
  const answer = await (await call("predict", { body, signal })).json();
  const [headline, detail] = inWords(answer);
  const unlike = answer.unfamiliar_inputs.replaceAll("|", ", ");
  let doubt = answer.unfamiliar ? ` This case is unlike the training data (${unlike}).` : "";
  if (answer.incomplete) doubt += " It lacks most of what the model relies on.";
  const className = `callout headline ${doubt && "warning"}`;
  byId("answer").replaceChildren(
    element("p", { className }, element("b", {}, headline), `${detail}.${doubt}`),
  );
  byId("answer").focus();

  next(byId("explanation"), "Working out why…");
  const page = await (await call("explain", { body, signal, accept: "text/html" })).text();
  byId("explanation").replaceChildren(mainOf(page));
}

/** An answer's headline, and the rest of its sentence. */
function inWords(answer) {
  const rounded = (value) => String(Number(value.toPrecision(3)));
  if ("low" in answer) return [rounded(answer.prediction), `, with an interval of ${rounded(answer.low)} to ${rounded(answer.high)}`];
  if ("risk" in answer) {
    const horizons = Object.keys(answer).filter((name) => name.startsWith("risk_"));
    return [`Risk ${horizons.map((name) => `${percent(answer[name])} by ${name.slice("risk_".length)}`).join(", ")}`, ""];
  }
  const whole = `p_${answer.prediction}` in answer;
  const names = whole ? [answer.prediction] : answer.prediction.split("|").filter((name) => `p_${name}` in answer);
  const chances = names.map((name) => percent(answer[`p_${name}`])).join(", ");
  return [names.join(", ") || answer.prediction, chances && `, with ${names.length > 1 ? "probabilities" : "a probability"} of ${chances}`];
}

/** The body of a page that the server wrote, with users' text escaped. */
function mainOf(page) {
  const main = page.slice(page.indexOf("<main>") + "<main>".length, page.lastIndexOf("</main>"));
  // The policy refuses style attributes in markup, and allows those that this script sets.
  const { content } = element("template", { innerHTML: main.replaceAll(' style="', ' data-style="') });
  const adopted = document.importNode(content, true);
  for (const styled of adopted.querySelectorAll("[data-style]")) styled.style.cssText = styled.dataset.style;
  return adopted;
}

async function predictTable(signal, next) {
  const body = new FormData();
  body.append("table", byId("sheet").files[0]);
  for (const file of [...byId("files").files, ...byId("folder").files]) {
    body.append("files", file, file.webkitRelativePath || file.name);
  }
  next(byId("rows"), "Scoring the table…");
  checkSize(body);
  const { rows, notices, csv } = await (await call("table", { body, signal })).json();
  const failed = rows.filter((row) => row.error);
  // Excel reads UTF-8 only after a byte-order mark.
  const mark = /[^\0-\x7f]/.test(csv) ? "\ufeff" : "";
  const href = URL.createObjectURL(new Blob([mark, csv], { type: "text/csv" }));
  signal.addEventListener("abort", () => URL.revokeObjectURL(href));
  const headers = Object.keys(rows[0]);
  const shown = (value) => (typeof value === "number" ? (value && Math.abs(value) < 0.001 ? value.toPrecision(2) : value.toFixed(3)) : String(value ?? ""));
  const more = rows.length > ROWS_SHOWN ? ` The first ${ROWS_SHOWN} are shown.` : "";
  const download = element("a", { href, download: "predictions.csv" }, "Download predictions.csv");
  byId("rows").replaceChildren(
    element("p", {}, `Scored ${rows.length - failed.length} of ${rows.length} rows.${more} `, download),
    ...failed.slice(0, 1).map((row) => callout("error", `The first row that failed: ${row.error}`)),
    ...notices.map((notice) => callout("warning", notice)),
    table(headers, rows.slice(0, ROWS_SHOWN).map((row) => headers.map((name) => shown(row[name])))),
  );
  byId("rows").focus();
}
