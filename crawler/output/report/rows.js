// One row of the table. Crawled text enters the document only as text nodes.

const PATH_LIMIT = 200;
const BARRED = { duplicate: "A copy", noindex: "A page marked noindex", old: "An old page" };
const KIND_NAMES = { listing: "sitemap or feed", not_html: "not HTML", over_limit: "past a limit" };
const HAS_FILTER = "filter" in document.body.dataset;

const isJudged = (page) => page.kind === "relevant" || page.kind === "rejected" || page.kind in BARRED;
const scoreOf = (page) => (page.applied === null ? page.score.toFixed(3).slice(0, -1) : "marked");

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

function rowOf(page) {
  const toggle = element("button", "toggle", "details");
  toggle.setAttribute("aria-expanded", false);
  const row = element("tr", "",
    element("td", "score",
      element("b", "", isJudged(page) ? scoreOf(page) : ""),
      element("span", `tag ${page.kind}`, KIND_NAMES[page.kind] ?? page.kind.replaceAll("_", " ")),
      page.change ? element("span", "change", page.change > 0 ? "gained" : "lost") : ""),
    element("td", "page",
      element("div", "", link(page.url, page.title, "title"), toggle),
      element("div", "url", page.title && page.url),
      whyOf(page),
      element("div", "effect"),
      passageOf(page, false)),
    element("td", "figure request", page.request.toLocaleString("en")),
    element("td", "marks", ...(isJudged(page)
      ? [element("button", "want", "Want"), element("button", "unwanted", "Don't want")] : [])));
  Object.assign(row, { page, tabIndex: -1 });
  showMark(row);
  return row;
}

function whyOf(page) {
  if (page.applied !== null && !(page.kind in BARRED)) {
    return element("div", "why", `You marked it as ${page.applied ? "wanted" : "unwanted"}.`);
  }
  const words = (label, list, className) => (list.length
    ? [element("span", "words", `${label} `, element("span", className, list.join(", "))), " "] : []);
  const reason = page.reason && page.side ? `${page.reason} (${page.side})` : page.reason || page.side;
  return element("div", "why",
    element("span", "reason", reason.replace(/^./, (first) => first.toUpperCase())), " ",
    ...words("for:", page.wordsFor, "for"),
    ...words("against:", page.wordsAgainst, "against"),
    element("i", "", page.remark));
}

function showMark(row) {
  const wanted = markOf(row.page);
  row.querySelector(".want")?.setAttribute("aria-pressed", wanted === true);
  row.querySelector(".unwanted")?.setAttribute("aria-pressed", wanted === false);
  row.querySelector(".effect").textContent = wanted === null ? "" : limitOfMark(row.page, wanted);
}

function limitOfMark(page, wanted) {
  if (!(page.kind in BARRED)) return "";
  const effect = wanted && HAS_FILTER ? "only teaches the topic" : "changes nothing";
  return `${BARRED[page.kind]} is never a result, so this mark ${effect}.`;
}

function ruleOf([, rule, isByRap]) {
  const source = { true: "(added by RAP)", false: "(from the examples)" }[isByRap] ?? ""; // a sibling has no rule
  return [element("code", "", rule), " ", element("small", "source", source)];
}

function passageOf(page, isOpen) {
  const objects = page.passage.filter(Array.isArray);
  const lines = isOpen || !objects.length ? page.passage : objects;
  return element("div", "passage", ...lines.map((line) => Array.isArray(line)
    ? element("span", "", element("mark", "", line[0]), ...(isOpen ? ruleOf(line) : [" "]))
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
    element("span", "quiet", isJudged(step) ? ` ${scoreOf(step)}` : "")));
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
