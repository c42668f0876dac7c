// A control for each column that the model reads.

import { byId, call, element, latestOnly } from "./common.js";

/** Fills the form, and gives each column's control by name. */
export function buildInputs(columns) {
  const controls = new Map();
  for (const column of columns.filter((each) => each.read)) {
    const [place, build] = KINDS[column.role];
    const [block, control] = build(column);
    byId(place).append(block);
    controls.set(column.name, control);
  }
  return controls;
}

export function acceptDrops(zone, input) {
  zone.addEventListener("dragover", () => zone.classList.add("over"));
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    zone.classList.remove("over");
    const dropped = [...event.dataTransfer.files];
    if (!dropped.length) return;
    const chosen = new DataTransfer();
    for (const file of input.multiple ? dropped : dropped.slice(0, 1)) chosen.items.add(file);
    input.files = chosen.files;
    for (const kind of ["input", "change"]) input.dispatchEvent(new Event(kind, { bubbles: true }));
  });
}

function labelled(column, control) {
  const isInName = column.name.toLowerCase().includes(`(${column.unit})`.toLowerCase());
  const unit = column.unit && !isInName ? [element("small", {}, ` ${column.unit}`)] : [];
  return [element("label", {}, column.name, ...unit, control), control];
}

function note(column) {
  // Some browsers send text away to check its spelling.
  return labelled(column, element("textarea", { rows: 5, spellcheck: false }));
}

function number(column) {
  // Not type="number", which silently drops what it cannot read.
  return labelled(column, element("input", { type: "text", spellcheck: false }));
}

function category(column) {
  const options = (column.values ?? []).map((value) => new Option(value, value));
  return labelled(column, element("select", {}, new Option("", ""), ...options));
}

function image(column) {
  const input = element("input", { type: "file" });
  const shown = element("div", { className: "preview", role: "status" });
  const remove = element("button", { type: "button", hidden: true }, `Remove ${column.name}`);
  const zone = element("div", { className: "drop" }, labelled(column, input)[0], shown, remove);
  const begin = latestOnly();

  async function show(file) {
    const signal = begin();
    const say = (text, className = "muted") => shown.replaceChildren(element("span", { className }, text));
    remove.hidden = !file;
    say(file ? "Reading…" : "Drop a picture, DICOM file, clip or volume here.");
    if (!file) return;
    const body = new FormData();
    body.append(column.name, file);
    try {
      const src = URL.createObjectURL(await (await call("preview", { body, signal })).blob());
      const onload = () => URL.revokeObjectURL(src);
      if (!signal.aborted) shown.replaceChildren(element("img", { src, onload, alt: `Preview of ${file.name}` }));
    } catch (error) {
      if (!signal.aborted) say(error.message, "fault");
    }
  }

  acceptDrops(zone, input);
  input.addEventListener("change", () => show(input.files[0]));
  remove.addEventListener("click", () => {
    input.value = "";
    input.dispatchEvent(new Event("input", { bubbles: true }));
    input.focus();
    show();
  });
  byId("case").addEventListener("reset", () => show());
  show();
  return [zone, input];
}

const KINDS = {
  image: ["images", image],
  text: ["notes", note],
  number: ["fields", number],
  category: ["fields", category],
};
