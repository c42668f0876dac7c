// Which of the chosen files a table names. The others never leave this computer.

const folded = (text) => text.normalize("NFC").toUpperCase().toLowerCase();
const steps = (path) => folded(path).replaceAll('"', "").split(/[\\/]/).filter((step) => !["", ".", ".."].includes(step));

export const pathOf = (file) => file.webkitRelativePath || file.name;

/** Paths match from their ends, and a cell may leave out the file's ending, as on the server. */
export function namedFiles(cells, loose, inFolder) {
  const asked = new Map();
  for (const folders of cells.map(steps)) {
    const name = folders.pop();
    if (!asked.has(name)) asked.set(name, []);
    asked.get(name).push(folders.reverse());
  }
  const isNamed = (file) => {
    const [name = "", ...own] = steps(pathOf(file)).reverse();
    const spellings = [name, name.replace(/\.gz$/, "").replace(/\.[^.]*$/, "")];
    const agrees = (folders) => folders.every((folder, depth) => folder === (own[depth] ?? folder));
    return spellings.some((spelling) => asked.get(spelling)?.some(agrees));
  };
  const identity = (file) => `${file.name}/${file.size}/${file.lastModified}`;
  const named = [...inFolder].filter(isNamed);
  const already = new Set(named.map(identity));
  return [...named, ...[...loose].filter((file) => isNamed(file) && !already.has(identity(file)))];
}
