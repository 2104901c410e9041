// The table's views, and its mouse and keyboard. Only the rows in sight are in the document.

const BATCH = 30;
const THRESHOLD = Number(document.body.dataset.threshold);

const byScore = (a, b) => b.score - a.score;
const byDoubt = (a, b) => Math.abs(a.score - THRESHOLD) - Math.abs(b.score - THRESHOLD);
const VIEWS = {
  Relevant: { admits: (page) => page.kind === "relevant", order: byScore },
  "Least certain": { admits: (page) => page.doubtful, order: byDoubt },
  "Random sample": { admits: (page) => page.drawn, order: (a, b) => a.drawn - b.drawn, isOptional: true },
  Rejected: { admits: (page) => page.kind === "rejected", order: byScore },
  Other: { admits: (page) => page.kind !== "relevant" && page.kind !== "rejected" },
  Gained: { admits: (page) => page.change > 0, order: byScore, isOptional: true },
  Lost: { admits: (page) => page.change < 0, order: byScore, isOptional: true },
  Marked: { admits: (page) => markOf(page) !== null },
  All: { admits: () => true },
};
const collator = new Intl.Collator();
const ORDERS = {
  score: (a, b) => a.score - b.score,
  title: (a, b) => collator.compare(a.title || a.url, b.title || b.url),
  request: (a, b) => a.request - b.request,
};
const state = { view: "", viewBeforeSearch: "", order: null, descending: false, found: pages, matches: [], row: null };

function change(values) {
  Object.assign(state, values);
  showViews();
  for (const button of document.querySelectorAll("[data-order]")) {
    const direction = state.descending ? "descending" : "ascending";
    button.parentNode.setAttribute("aria-sort", button.dataset.order === state.order ? direction : "none");
  }
  const order = ORDERS[state.order] ?? (state.found === pages && VIEWS[state.view].order);
  state.matches = state.found.filter(VIEWS[state.view].admits);
  if (order) state.matches.sort(order);
  if (state.order && state.descending) state.matches.reverse();
  $("rows").replaceChildren();
  showMore();
  rememberView();
}

// A reload keeps the entry of the browser's history, and so what is stored with it.
function rememberView() {
  const { view, viewBeforeSearch, order, descending } = state;
  history.replaceState({ view, viewBeforeSearch, order, descending, query: $("search").value }, "");
}

function recallView() {
  const { query = "", ...kept } = history.state ?? {};
  const offered = [...$("views").children].map((button) => button.dataset.view);
  const first = ["Relevant", "Rejected"].find((view) => pages.some(VIEWS[view].admits)) ?? "All";
  // The report may have been written again since, without that view.
  const [view, viewBeforeSearch] = [kept.view, kept.viewBeforeSearch].map((name) => (offered.includes(name) ? name : first));
  $("search").value = query;
  change({ ...kept, view, viewBeforeSearch, found: search(query) });
}

function showViews() {
  for (const button of $("views").children) {
    const { admits } = VIEWS[button.dataset.view];
    button.lastChild.textContent = state.found.filter(admits).length.toLocaleString("en");
    button.setAttribute("aria-pressed", button.dataset.view === state.view);
  }
}

function showMore() {
  const { matches } = state;
  const start = $("rows").children.length;
  $("rows").append(...matches.slice(start, start + BATCH).map(rowOf));
  const shown = $("rows").children.length;
  const nothing = state.found.length ? "No pages in this view." : "No page matches.";
  $("count").textContent = shown
    ? `Showing ${shown.toLocaleString("en")} of ${matches.length.toLocaleString("en")}` : nothing;
  $("more").hidden = shown === matches.length;
}

// A search begins in all pages, and its end returns to the view before it.
function onSearch() {
  const found = search($("search").value);
  if (state.found === pages) state.viewBeforeSearch = state.view;
  change({ found, view: found === pages ? state.viewBeforeSearch : "All", order: null });
}

// --- Marks

function mark(row, wanted) {
  if (!isJudged(row.page)) return;
  setMark(row.page, wanted);
  showMarks();
}

function showMarks() {
  const wanted = [...marks.values()].filter((held) => held.wanted).length;
  $("tally").textContent = `${wanted} wanted, ${marks.size - wanted} unwanted`;
  $("saving").hidden = marks.size === 0;
  $("applying").hidden = true; // the saved file is out of date
  [...$("rows").children].forEach(showMark);
  showPrecision();
  showViews();
}

function saveMarks() {
  recallMarks();
  showMarks();
  if (!marks.size) return;
  $("marks-file").textContent = downloadMarks();
  $("applying").hidden = false;
  const command = $("applying").querySelector("code");
  command.tabIndex = -1;
  command.focus({ preventScroll: true });
  getSelection().selectAllChildren(command);
  $("saving").scrollIntoView({ block: "nearest" });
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
  const place = event.target.closest("#saving") && state.row?.isConnected ? state.row : row;
  const markAndMove = (wanted) => row && (() => { mark(row, wanted); move(row, 1); });
  const actions = event.target === $("search")
    ? { Enter: () => move(null, 1), ArrowDown: () => move(null, 1) }
    : {
      "/": () => { $("search").focus(); $("search").select(); },
      j: () => move(place, 1),
      k: () => move(place, -1),
      ArrowDown: row && (() => move(row, 1)),
      ArrowUp: row && (() => move(row, -1)),
      Enter: event.target === row && (() => toggleDetails(row)),
      y: markAndMove(true),
      n: markAndMove(false),
      u: row && (() => mark(row, null)),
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
  if (target.matches(".want, .unwanted")) {
    const wanted = target.matches(".want");
    mark(row, marks.get(row.page.url)?.wanted === wanted ? null : wanted);
  }
}

// Where the browser denies the clipboard, the command is at least selected.
function copyCommand({ target }) {
  const code = target.previousElementSibling;
  getSelection().selectAllChildren(code);
  navigator.clipboard?.writeText(code.textContent).catch(() => {});
}

for (const [view, { admits, isOptional }] of Object.entries(VIEWS)) {
  if (isOptional && !pages.some(admits)) continue;
  const button = element("button", "", `${view} `, element("small"));
  button.dataset.view = view;
  $("views").append(button);
}
for (const control of document.querySelectorAll("[data-view]")) {
  control.addEventListener("click", () => change({ view: control.dataset.view, order: null }));
}
for (const button of document.querySelectorAll("[data-order]")) {
  const { order } = button.dataset;
  button.addEventListener("click", () => change({ order, descending: state.order === order && !state.descending }));
}
for (const button of document.querySelectorAll(".command button")) button.addEventListener("click", copyCommand);
$("search").addEventListener("input", onSearch);
$("rows").addEventListener("click", onRowClick);
$("rows").addEventListener("focusin", ({ target }) => { state.row = target.closest("tr"); });
$("more").addEventListener("click", () => move($("rows").lastChild, 1));
$("save").addEventListener("click", saveMarks);
document.addEventListener("keydown", onKey);
window.addEventListener("storage", ({ key, newValue }) => {
  recallMark(key, newValue);
  showMarks();
});
window.addEventListener("hashchange", rememberView); // a link to a section starts a new entry
recallMarks();
recallView();
showMarks();
prepareSearch();
