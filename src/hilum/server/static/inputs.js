// A control for each column that the model reads.

import { byId, call, element, latestOnly } from "./common.js";

/**
 * Fills the form, with the entries of the `earlier` inputs.
 * Gives the inputs by name, and the names of those whose entries could not be kept.
 */
export function buildInputs(columns, earlier) {
  const inputs = new Map();
  for (const { block } of earlier.values()) block.remove();
  for (const column of columns.filter((each) => each.read)) {
    const [place, build] = KINDS[column.role];
    const before = earlier.get(column.name);
    // A script cannot choose a file again, so an image keeps its control.
    const input = column.role === "image" && before?.control.files ? before : build(column);
    if (before && !before.control.files && !input.control.files) input.control.value = before.control.value;
    byId(place).append(input.block);
    inputs.set(column.name, input);
  }
  const lost = [...earlier].filter(([name, { control }]) => control.value && !inputs.get(name)?.control.value);
  return [inputs, lost.map(([name]) => name)];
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

function labelled(column, control, hint) {
  const isInName = column.name.toLowerCase().includes(`(${column.unit})`.toLowerCase());
  const unit = column.unit && !isInName ? [element("small", {}, ` (${column.unit})`)] : [];
  const below = hint ? [element("small", { className: "hint" }, hint)] : [];
  // A long header may wrap between its words, as in "Heart|Failure" or "crp_|max".
  const words = column.name.split(/(?<=_)|(?<=[a-z]{2})(?=[A-Z])/).flatMap((word) => [word, element("wbr")]);
  const name = element("span", {}, ...words.slice(0, -1), ...unit);
  return { block: element("label", {}, name, control, ...below), control };
}

function note(column) {
  // Some browsers send text away to check its spelling.
  return labelled(column, element("textarea", { rows: 5, spellcheck: false }));
}

function number(column) {
  // Not type="number", which silently drops what it cannot read.
  const control = element("input", { type: "text", spellcheck: false });
  const unit = column.unit ? ` ${column.unit}` : "";
  return labelled(column, control, column.usual ? `Usually ${usualValues(column.usual)}${unit}` : "Usual range not known");
}

function usualValues(usual) {
  // Shown as they must be typed: "1,400" could be a decimal.
  const values = usual.replace(/,(?=\d)/g, "").split(", ");
  // Where few patients had a value, only its middle is stored.
  if (values.length === 1) return usual.includes(" to ") ? values[0] : `about ${values[0]}`;
  return new Intl.ListFormat("en-GB", { type: "disjunction" }).format(values.sort((a, b) => a - b || 0));
}

function category(column) {
  const options = (column.values ?? []).map((value) => new Option(value, value));
  return labelled(column, element("select", {}, new Option("", ""), ...options));
}

function image(column) {
  const input = element("input", { type: "file" });
  const shown = element("div", { className: "preview", role: "status" });
  const remove = element("button", { type: "button", hidden: true }, `Remove ${column.name}`);
  const zone = element("div", { className: "drop" }, labelled(column, input).block, shown, remove);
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
  return { block: zone, control: input };
}

const KINDS = {
  image: ["images", image],
  text: ["notes", note],
  number: ["fields", number],
  category: ["fields", category],
};
