// Gathers the files that are dropped anywhere on the page, or chosen, into one list.

const MOST_SHOWN = 12;

function size(bytes) {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

// The files under a dropped file or folder. A file is sent under its name, so that gains its folders.
async function filesOf(entry, folder = "") {
  if (folder && /^(\.|~\$|__MACOSX$|Thumbs\.db$)/.test(entry.name)) return [];
  if (entry.isFile) {
    const file = await new Promise((done, fail) => entry.file(done, fail));
    return [new File([file], folder + file.name, { lastModified: file.lastModified })];
  }
  const reader = entry.createReader();
  const entries = [];
  // A folder is listed a part at a time, until a part is empty.
  for (let part; (part = await new Promise((done, fail) => reader.readEntries(done, fail))).length; ) {
    entries.push(...part);
  }
  entries.sort((a, b) => (a.name < b.name ? -1 : 1));
  return (await Promise.all(entries.map((each) => filesOf(each, `${folder}${entry.name}/`)))).flat();
}

export function acceptDrops(zone) {
  const input = zone.querySelector("input");
  const list = zone.form.querySelector(".chosen");
  const files = new Map();

  function row(text, words, remove) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: words });
    button.addEventListener("click", () => {
      remove();
      add([]);
    });
    const item = document.createElement("li");
    item.append(text, button);
    return item;
  }

  function add(more) {
    for (const file of more) files.set(`${file.name}/${file.size}/${file.lastModified}`, file);
    const transfer = new DataTransfer();
    files.forEach((file) => transfer.items.add(file));
    input.files = transfer.files;
    const rows = [...files]
      .slice(0, MOST_SHOWN)
      .map(([key, file]) => row(`${file.name} (${size(file.size)})`, "Remove", () => files.delete(key)));
    if (files.size > MOST_SHOWN) rows.push(row(`${files.size} files in all`, "Remove all", () => files.clear()));
    list.replaceChildren(...rows);
  }

  input.addEventListener("change", () => add([...input.files]));
  addEventListener("pageshow", () => add([...input.files]));
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("over"));
  document.addEventListener("drop", async (event) => {
    zone.classList.remove("over");
    if (event.target !== input && event.target.matches?.("[type=file]")) return;
    event.preventDefault();
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    if (!entries.some((entry) => entry.isDirectory)) add([...event.dataTransfer.files]);
    else add((await Promise.all(entries.map((entry) => filesOf(entry)))).flat());
  });
}
