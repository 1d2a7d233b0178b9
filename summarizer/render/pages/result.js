"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const items = [...byId("sentences").children];
const articles = [...document.querySelectorAll("#text article")];
const blocks = articles.map((article) => [...article.querySelectorAll("[data-start]")]);
const sentenceOf = (item) => data.sentences[`${data.root}/${items.indexOf(item)}`];
const total = data.offsets.at(-1);
let marked = [];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function blockAt(number, offset) {
  return blocks[number].findLast((block) => Number(block.dataset.start) <= offset) ?? blocks[number][0];
}

// Groups take their true height only as they come into view, which moves what we scrolled to.
function reveal(target, frames = 4) {
  const isTall = target.getBoundingClientRect().height > byId("text").clientHeight;
  target.scrollIntoView({ block: isTall ? "start" : "center" });
  if (frames) requestAnimationFrame(() => target.isConnected && reveal(target, frames - 1));
}

function highlight(sources, shown = sources[0]) {
  if (!articles.length) return;
  for (const block of marked) block.textContent = block.textContent;
  const byBlock = new Map();
  for (const source of sources) {
    const last = blocks[source.document].indexOf(blockAt(source.document, source.end - 1));
    const first = blocks[source.document].indexOf(blockAt(source.document, source.start));
    for (const block of blocks[source.document].slice(first, last + 1)) {
      byBlock.set(block, [...(byBlock.get(block) ?? []), source]);
    }
  }
  marked = [...byBlock.keys()];
  let target;
  for (const [block, spans] of byBlock) {
    // Offsets count code points, while a string's indexes count some characters twice.
    const characters = Array.from(block.textContent);
    const base = Number(block.dataset.start);
    let position = 0;
    const upTo = (end) => characters.slice(position, (position = Math.max(position, end - base))).join("");
    block.replaceChildren();
    for (const span of spans.sort((a, b) => a.start - b.start)) {
      block.append(upTo(span.start), element("mark", {}, upTo(span.end)));
      if (span === shown) target ??= block.lastChild;
    }
    block.append(upTo(Infinity));
  }
  if (target) reveal(target);
}

function levelsBelow(sentence, label) {
  const list = element("ul", {});
  for (const key of sentence.from) {
    const lower = data.sentences[key];
    const text = element("button", { className: "link", dir: "auto" }, lower.text);
    text.onclick = () => (articles.length ? highlight(lower.sources) : lower.sources[0] && location.assign(lower.sources[0].page));
    const flags = lower.flags.map((flag) => element("span", { className: "flag" }, `⚠ ${flag}`));
    const item = element("li", {}, element("bdi", { className: "meta" }, lower.origin), text, ...flags);
    if (lower.from.length) item.append(levelsBelow(lower, "One level down"));
    list.append(item);
  }
  return element("details", {}, element("summary", {}, label), list);
}

function choose(item, sourceNumber = 0) {
  for (const each of document.querySelectorAll(".chosen")) each.classList.remove("chosen");
  for (const each of items) each.firstElementChild.ariaCurrent = each === item ? "true" : null;
  for (const each of [item, ...document.querySelectorAll(`[data-sentence="${item.id}"]`)]) each.classList.add("chosen");
  history.replaceState(null, "", `#${item.id}`);
  item.scrollIntoView({ block: "nearest" });
  const { sources } = sentenceOf(item);
  highlight(sources, sources[sourceNumber]);
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    byId("toast").textContent = "Copied";
    setTimeout(() => byId("toast").replaceChildren(), 1500);
  } catch {
    prompt("Copy this:", text);
  }
}

function withCitation({ text, sources, flags }) {
  const places = [...new Set(sources.map((source) => source.citation))].join("; ") || "no source found";
  return `${text} (${places})${flags.length ? ` [Caution: ${flags.join("; ")}]` : ""}`;
}

function drawStrip() {
  const strip = byId("strip");
  const position = (number, offset) => (data.offsets[number] + offset) / total;
  const tenths = new Set();
  for (const item of items) {
    sentenceOf(item).sources.forEach((source, number) => {
      const tick = element("button", { tabIndex: -1, title: `Sentence ${item.id.slice(1)}: ${source.place}` });
      tick.style.left = `min(${100 * position(source.document, source.start)}%, 100% - 5px)`;
      tick.style.width = `${(100 * (source.end - source.start)) / total}%`;
      tick.dataset.sentence = item.id;
      tick.onclick = () => choose(item, number);
      strip.append(tick);
      tenths.add(Math.floor(10 * position(source.document, source.start)));
    });
  }
  byId("coverage").textContent = `Draws on ${tenths.size} of 10 parts of the text; grey is left out`;
  strip.onclick = (event) => {
    if (event.target !== strip) return;
    const offset = (total * event.offsetX) / strip.clientWidth;
    const number = Math.min(articles.length - 1, data.offsets.findLastIndex((start) => start <= offset));
    reveal(blockAt(number, offset - data.offsets[number]));
  };
  byId("text").onscroll = () => {
    const box = byId("text").getBoundingClientRect();
    const block = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)?.closest("[data-start]");
    if (!block) return;
    const number = articles.indexOf(block.closest("article"));
    byId("here").style.left = `${100 * position(number, Number(block.dataset.start))}%`;
  };
}

// "#s3" is a sentence; "#120-180-1a2b3c4d", which a digest links to, is a passage of one version of the text.
function followLink() {
  const [, start, end, version] = location.hash.match(/^#(\d+)-(\d+)-(\w+)$/) ?? [];
  const item = items.find((each) => `#${each.id}` === location.hash);
  byId("changed").hidden = !version || version === data.version;
  if (item) choose(item);
  else if (version === data.version) highlight([{ document: 0, start: Number(start), end: Number(end) }]);
}

for (const item of items) {
  const sentence = sentenceOf(item);
  item.firstElementChild.draggable = false;
  item.onclick = (event) => {
    if (event.target.closest(".detail")) return;
    event.preventDefault();
    choose(item);
  };
  item.querySelectorAll(".place").forEach((button, number) => (button.onclick = () => choose(item, number)));
  item.querySelector(".copy").onclick = () => copy(withCitation(sentence));
  item.querySelector(".permalink").onclick = () => copy(`${location.href.split("#")[0]}#${item.id}`);
  if (sentence.from.length) item.querySelector(".detail").append(levelsBelow(sentence, "The levels below"));
}
document.onkeydown = (event) => {
  const arrows = event.target.closest("#text") || !articles.length ? {} : { ArrowDown: 1, ArrowUp: -1 };
  const step = { j: 1, k: -1, ...arrows }[event.key];
  if (!step || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  const item = items[items.findIndex((each) => each.classList.contains("chosen")) + step];
  if (!item) return;
  item.firstElementChild.focus({ preventScroll: true });
  choose(item);
};
if (articles.length) drawStrip();
window.onhashchange = followLink;
followLink();
