// The sortable, searchable list.
const list = data.list;
const PAGE = 300;
const columns = [
  { title: "Rank", value: (n) => n + 1 },
  { title: "Engine", value: (n) => list.unit[n] },
  { title: "Fault", value: (n) => list.fault[n] },
  list.life && { title: "Remaining life", value: (n) => list.rul[n] ?? -1, text: (n) => list.life[n] },
  { title: "Probability", value: (n) => list.probability[n] ?? -1, text: (n) => percent(list.probability[n]) },
  { title: "Since", value: (n) => (list.fault[n] === data.nominal ? "" : list.since[n]) },
  list.alert && { title: "Alert", value: (n) => (list.alert[n] ? "yes" : "") },
  list.suspect_sensor?.some(Boolean) && { title: "Suspect sensor", value: (n) => list.suspect_sensor[n] },
].filter(Boolean);
const collator = new Intl.Collator(undefined, { numeric: true });
const compare = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
const view = { column: columns[0], direction: 1, shown: PAGE, picked: 0 };

function pick(n, row) {
  view.picked = n;
  document.querySelector("#fleet [aria-current=true]")?.setAttribute("aria-current", "false");
  row.setAttribute("aria-current", "true");
  showEngine(list.unit[n]);
  $("engine").focus();
}

function listRow(n) {
  const row = element("tr", "", { "aria-current": n === view.picked });
  for (const column of columns) {
    const cell = row.insertCell();
    const text = (column.text ?? column.value)(n);
    cell.append(column.title === "Engine" ? element("button", text) : text);
    if (column.title === "Fault" && text !== data.nominal) cell.className = "fault";
  }
  row.onclick = () => pick(n, row);
  return row;
}

function showList() {
  const wanted = $("search").value.trim().toLowerCase();
  const matches = (n) => [list.unit, list.fault, list.evidence, list.suspect_sensor].some((texts) => texts?.[n].toLowerCase().includes(wanted));
  const rows = [...list.unit.keys()].filter(matches);
  rows.sort((a, b) => view.direction * compare(view.column.value(a), view.column.value(b)));
  $("fleet").tBodies[0].replaceChildren(...rows.slice(0, view.shown).map(listRow));
  $("more").hidden = rows.length <= view.shown;
  $("count").textContent = `${rows.length} of ${list.unit.length}`;
  for (const column of columns) {
    column.header.setAttribute("aria-sort", column !== view.column ? "none" : view.direction > 0 ? "ascending" : "descending");
  }
}

for (const column of columns) {
  column.header = element("th", "", { scope: "col" });
  column.header.append(element("button", column.title));
  column.header.onclick = () => {
    Object.assign(view, { column, direction: view.column === column ? -view.direction : 1 });
    showList();
  };
  $("fleet").tHead.rows[0].append(column.header);
}
$("search").oninput = showList;
$("more").onclick = () => {
  view.shown += PAGE;
  showList();
};
showList();
showEngine(list.unit[0]);
