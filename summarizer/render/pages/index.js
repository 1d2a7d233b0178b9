"use strict";
const byId = (id) => document.getElementById(id);
const rows = JSON.parse(byId("data").textContent);
// Only a page of rows is ever built, so that tens of thousands stay quick.
const PAGE = 200;
let matches = rows;

function rowFor({ id, status, text, warning, flags, cost }) {
  const row = Object.assign(document.createElement("tr"), { className: status });
  const [state, about, flagged, price] = [0, 1, 2, 3].map(() => row.insertCell());
  const add = (cell, tag, properties) => cell.appendChild(Object.assign(document.createElement(tag), properties));
  state.textContent = status;
  price.textContent = cost ?? "";
  const name = add(about, status === "done" ? "a" : "bdi", { textContent: id, dir: "auto" });
  if (status === "done") name.href = `./${id.split("/").map(encodeURIComponent).join("/")}.html`;
  add(about, "p", { textContent: text, dir: "auto" });
  if (warning) add(about, "p", { textContent: `⚠ ${warning}`, className: "note" });
  if (flags) add(flagged, "span", { textContent: `⚠ ${flags}`, className: "flag", title: "Flagged sentences" });
  return row;
}

function showMore() {
  const body = byId("rows");
  body.append(...matches.slice(body.rows.length, body.rows.length + PAGE).map(rowFor));
  byId("shown").textContent = `${body.rows.length.toLocaleString()} of ${matches.length.toLocaleString()} shown`;
  byId("more").hidden = body.rows.length === matches.length;
}

byId("search").oninput = (event) => {
  const words = event.target.value.toLowerCase().split(/\s+/);
  matches = rows.filter((row) => {
    row.words ??= `${row.id} ${row.status} ${row.text} ${row.warning ?? ""} ${row.flags ? "flagged" : ""}`.toLowerCase();
    return words.every((word) => row.words.includes(word));
  });
  byId("rows").replaceChildren();
  showMore();
};
byId("more").onclick = showMore;
const counts = new Map();
for (const { status } of rows) counts.set(status, (counts.get(status) ?? 0) + 1);
byId("tally").textContent = [...counts].map(([status, count]) => `${count.toLocaleString()} ${status}`).join(" · ");
showMore();
