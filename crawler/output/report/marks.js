// The marks that no rejudge has applied yet. Each has its own key in the browser's storage, so that
// tabs add to each other's, and its time, so that the later of two marks counts.

const MARK_PREFIX = `focused mark ${document.body.dataset.identity} `;
const marks = new Map(); // by URL: {wanted, time}
const appliedPages = new Map(pages.filter((page) => page.applied !== null).map((page) => [page.url, page]));

function withStorage(action) {
  try {
    action(localStorage);
  } catch {
    // A browser may deny local files their storage. Marks then last as long as the tab.
  }
}

function recallMark(key, value) {
  if (!key?.startsWith(MARK_PREFIX)) return;
  const url = key.slice(MARK_PREFIX.length);
  const mark = JSON.parse(value);
  const page = appliedPages.get(url);
  const isSettled = mark && page && (mark.wanted === page.applied || mark.time <= page.appliedAt);
  if (mark && !isSettled) marks.set(url, mark);
  else marks.delete(url);
}

function recallMarks() {
  withStorage((storage) => Object.keys(storage).forEach((key) => recallMark(key, storage.getItem(key))));
}

function markOf(page) {
  return marks.get(page.url)?.wanted ?? page.applied;
}

function setMark(page, wanted) {
  const key = MARK_PREFIX + page.url;
  const time = Math.max(Date.now(), page.appliedAt + 1);
  const value = wanted === null ? null : JSON.stringify({ wanted, time });
  recallMark(key, value);
  withStorage((storage) => (value ? storage.setItem(key, value) : storage.removeItem(key)));
}

// Each file has a new name, or the browser would number it and the command would read the first.
function downloadMarks() {
  const rows = [...marks].map(([url, { wanted, time }]) => (
    `"${url.replaceAll('"', '""')}",${wanted ? "want" : "don't want"},${new Date(time).toISOString()}`
  ));
  const file = new Blob([["url,mark,marked_at", ...rows, ""].join("\r\n")], { type: "text/csv" });
  const name = `marks-${new Date().toISOString().replace(/[-:Z]/g, "").replace(/[T.]/g, "-")}.csv`;
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name }).click();
  return name;
}
