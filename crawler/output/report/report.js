// The table of pages. Crawled text enters the document only as text nodes.

const BATCH = 25;
const SLICE = 4000;
const PATH_LIMIT = 200;
const JUDGED = new Set(["relevant", "rejected", "duplicate", "noindex", "old"]);
const THRESHOLD = Number(document.body.dataset.threshold);
const STORAGE_KEY = `focused marks ${document.body.dataset.identity}`;
const $ = (id) => document.getElementById(id);

const pages = await unpack($("data").textContent);
$("data").remove();
const marks = recallMarks();
const state = { view: "Relevant", order: null, descending: false, matches: [] };

const byScore = (a, b) => b.score - a.score;
const byDoubt = (a, b) => Math.abs(a.score - THRESHOLD) - Math.abs(b.score - THRESHOLD);
const VIEWS = {
  Relevant: { admits: (page) => page.kind === "relevant", order: byScore },
  "Least certain": { admits: (page) => page.doubtful, order: byDoubt },
  Rejected: { admits: (page) => page.kind === "rejected", order: byScore },
  Other: { admits: (page) => page.kind !== "relevant" && page.kind !== "rejected" },
  Marked: { admits: (page) => markOf(page) !== null },
  All: { admits: () => true },
};
const collator = new Intl.Collator();
const ORDERS = {
  score: (a, b) => a.score - b.score,
  title: (a, b) => collator.compare(a.title || a.url, b.title || b.url),
  request: (a, b) => a.request - b.request,
};

function bytesOf(base64) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

async function unpack(base64) {
  const stream = new Blob([bytesOf(base64)]).stream().pipeThrough(new DecompressionStream("gzip"));
  const rows = await new Response(stream).json();
  return rows.map(([url, title, kind, detail, score, request, parent, applied, doubtful, passage]) => (
    { url, title, kind, detail, score, request, parent, applied, doubtful, passage, words: null }
  ));
}

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function link(url, text, className) {
  const node = element("a", className, text || url);
  if (/^https?:\/\//.test(url)) Object.assign(node, { href: url, target: "_blank", rel: "noreferrer" });
  return node;
}

// --- Marks. Those that a rejudge has applied come with the page; `marks` holds the new ones.

function recallMarks() {
  let kept = new Map();
  try {
    kept = new Map(JSON.parse(localStorage.getItem(STORAGE_KEY)));
  } catch {
    // A browser may deny local files their storage. Marks then last as long as the tab.
  }
  const open = pages.filter((page) => kept.has(page.url) && kept.get(page.url) !== page.applied);
  return new Map(open.map((page) => [page.url, kept.get(page.url)]));
}

function markOf(page) {
  return marks.get(page.url) ?? page.applied;
}

function setMark(row, mark) {
  const { page } = row;
  if (!JUDGED.has(page.kind)) return;
  if (mark === null || mark === page.applied) marks.delete(page.url);
  else marks.set(page.url, mark);
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify([...marks]));
  } catch {
    // As in recallMarks.
  }
  showMark(row);
  showMarkCount();
  $("views").querySelector("[data-view=Marked] small").textContent =
    matching().filter(VIEWS.Marked.admits).length.toLocaleString("en");
}

function showMark(row) {
  row.querySelector(".right")?.setAttribute("aria-pressed", markOf(row.page) === true);
  row.querySelector(".wrong")?.setAttribute("aria-pressed", markOf(row.page) === false);
}

function showMarkCount() {
  const right = [...marks.values()].filter(Boolean).length;
  $("tally").textContent = `${right} right, ${marks.size - right} wrong`;
  $("saving").hidden = marks.size === 0;
}

function saveMarks() {
  if (!marks.size) return;
  const rows = [...marks].map(([url, mark]) => `"${url.replaceAll('"', '""')}",${mark ? "right" : "wrong"}`);
  const file = new Blob([["url,mark", ...rows, ""].join("\r\n")], { type: "text/csv" });
  Object.assign(element("a"), { href: URL.createObjectURL(file), download: "marks.csv" }).click();
}

// --- Rows

function rowOf(page) {
  const isJudged = JUDGED.has(page.kind);
  const toggle = element("button", "toggle", "details");
  toggle.setAttribute("aria-expanded", false);
  const row = element("tr", "",
    element("td", "score",
      element("b", "", isJudged ? page.score.toFixed(2) : ""),
      element("span", `tag ${page.kind}`, page.kind.replace("_", " "))),
    element("td", "page",
      element("div", "", link(page.url, page.title, "title"), toggle),
      element("div", "url", [page.title && page.url, noteOf(page)].filter(Boolean).join(" · ")),
      passageOf(page, false)),
    element("td", "figure request", page.request.toLocaleString("en")),
    element("td", "marks", ...(isJudged
      ? [element("button", "right", "Right"), element("button", "wrong", "Wrong")] : [])));
  Object.assign(row, { page, tabIndex: -1 });
  showMark(row);
  return row;
}

function noteOf(page) {
  return page.kind === "duplicate" ? `a copy of ${page.detail}` : page.detail;
}

function passageOf(page, isOpen) {
  const objects = page.passage.filter(Array.isArray);
  const lines = isOpen || !objects.length ? page.passage : objects;
  return element("div", "passage", ...lines.map((line) => Array.isArray(line)
    ? element("span", "", element("mark", "", line[0]), isOpen ? element("code", "", line[1]) : " ")
    : element("span", "", line, " ")));
}

function pathTo(page) {
  const steps = new Set([page]);
  let { parent } = page;
  while (typeof parent === "number" && !steps.has(pages[parent]) && steps.size < PATH_LIMIT) {
    steps.add(pages[parent]);
    ({ parent } = pages[parent]);
  }
  const items = [...steps].reverse().map((step) => element("li", "",
    link(step.url, step.title),
    element("span", "quiet", JUDGED.has(step.kind) ? ` ${step.score.toFixed(2)}` : "")));
  if (parent !== "") items.unshift(element("li", "", typeof parent === "string" ? link(parent) : "…"));
  return element("div", "details", element("b", "", "The path that led here"), element("ol", "path", ...items));
}

function toggleDetails(row) {
  const isOpen = row.classList.toggle("open");
  row.querySelector(".toggle").setAttribute("aria-expanded", isOpen);
  row.querySelector(".passage").replaceWith(passageOf(row.page, isOpen));
  if (isOpen) row.querySelector(".page").append(pathTo(row.page));
  else row.querySelector(".details").remove();
}

// --- Searching. Only the rows in sight are in the document, however many match.

function wordsOf(page) {
  if (page.words === null) {
    const lines = page.passage.map((line) => (Array.isArray(line) ? line[0] : line));
    page.words = [page.title, page.url, page.detail, ...lines].join(" ").toLowerCase();
  }
  return page.words;
}

// In short slices after loading, so that the first key of a search does not pay for it.
function prepareSearch(start = 0) {
  pages.slice(start, start + SLICE).forEach(wordsOf);
  if (start + SLICE < pages.length) setTimeout(prepareSearch, 0, start + SLICE);
}

function matching() {
  const terms = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  if (!terms.length) return pages;
  return pages.filter((page) => terms.every((term) => wordsOf(page).includes(term)));
}

function refresh() {
  const found = matching();
  for (const button of $("views").children) {
    const { admits } = VIEWS[button.dataset.view];
    button.lastChild.textContent = found.filter(admits).length.toLocaleString("en");
    button.setAttribute("aria-pressed", button.dataset.view === state.view);
  }
  for (const button of document.querySelectorAll("[data-order]")) {
    const direction = state.descending ? "descending" : "ascending";
    button.parentNode.setAttribute("aria-sort", button.dataset.order === state.order ? direction : "none");
  }
  const order = ORDERS[state.order] ?? VIEWS[state.view].order;
  state.matches = found.filter(VIEWS[state.view].admits);
  if (order) state.matches.sort(order);
  if (state.order && state.descending) state.matches.reverse();
  $("rows").replaceChildren();
  showMore();
}

function showMore() {
  const { matches } = state;
  const start = $("rows").children.length;
  $("rows").append(...matches.slice(start, start + BATCH).map(rowOf));
  const shown = $("rows").children.length;
  $("count").textContent = shown
    ? `Showing ${shown.toLocaleString("en")} of ${matches.length.toLocaleString("en")}`
    : "No pages match in this view.";
  $("more").hidden = shown === matches.length;
}

// --- Mouse and keyboard

function move(row, step) {
  if (row && step > 0 && !row.nextSibling) showMore();
  const next = row ? (step > 0 ? row.nextSibling : row.previousSibling) : $("rows").firstChild;
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const row = event.target.closest("#rows tr");
  const markAndMove = (mark) => row && (() => { setMark(row, mark); move(row, 1); });
  const actions = event.target === $("search")
    ? { Enter: () => move(null, 1), ArrowDown: () => move(null, 1) }
    : {
      "/": () => $("search").focus(),
      j: () => move(row, 1),
      k: () => move(row, -1),
      ArrowDown: row && (() => move(row, 1)),
      ArrowUp: row && (() => move(row, -1)),
      Enter: event.target === row && (() => toggleDetails(row)),
      r: markAndMove(true),
      w: markAndMove(false),
      u: row && (() => setMark(row, null)),
      s: saveMarks,
    };
  if (actions[event.key]) {
    event.preventDefault();
    actions[event.key]();
  }
}

function onRowClick({ target }) {
  const row = target.closest("tr");
  if (target.matches(".toggle")) toggleDetails(row);
  if (target.matches(".right, .wrong")) {
    const mark = target.matches(".right");
    setMark(row, marks.get(row.page.url) === mark ? null : mark);
  }
}

function change(values) {
  Object.assign(state, values);
  refresh();
}

for (const view of Object.keys(VIEWS)) {
  const button = element("button", "", `${view} `, element("small"));
  button.dataset.view = view;
  button.addEventListener("click", () => change({ view, order: null }));
  $("views").append(button);
}
for (const button of document.querySelectorAll("[data-order]")) {
  const { order } = button.dataset;
  button.addEventListener("click", () => change({ order, descending: state.order === order && !state.descending }));
}
$("search").addEventListener("input", refresh);
$("rows").addEventListener("click", onRowClick);
$("more").addEventListener("click", () => move($("rows").lastChild, 1));
$("save").addEventListener("click", saveMarks);
document.addEventListener("keydown", onKey);
change({ view: pages.some(VIEWS.Relevant.admits) ? "Relevant" : "All" });
showMarkCount();
prepareSearch();
