// Finds the pages that have all of a query's words, whatever their case and accents.

const SLICE = 4000;
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", ς: "σ", "’": "'" };

function folded(text) {
  const lower = text.toLowerCase();
  if (!/[^\0-~]/.test(lower)) return lower;
  return lower.normalize("NFKD").replace(/[\u0300-\u036f]/g, "")
    .replace(/[øłđıßæœς’]/g, (letter) => PLAIN_LETTERS[letter]);
}

function decoded(url) {
  try {
    return url.includes("%") ? decodeURI(url) : "";
  } catch {
    return "";
  }
}

function searched(page) {
  if (page.searched === null) {
    const lines = page.passage.map((line) => (Array.isArray(line) ? line[0] : line));
    const text = folded([page.title, page.url, decoded(page.url), page.reason, ...lines].join(" "));
    page.searched = { title: folded(page.title), text };
  }
  return page.searched;
}

// In short slices after loading, so that the first key of a search does not pay for it.
function prepareSearch(start = 0) {
  pages.slice(start, start + SLICE).forEach(searched);
  if (start + SLICE < pages.length) setTimeout(prepareSearch, 0, start + SLICE);
}

// Titles come first: with the whole words, with words that start so, and with the letters anywhere.
// Among equals, the shorter title is the nearer match.
function search(query) {
  const terms = folded(query).split(/\s+/).filter(Boolean);
  if (!terms.length) return pages;
  const patterns = (end) => terms.map((term) => (
    new RegExp(`(?<![\\p{L}\\p{N}])${term.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}${end}`, "u")
  ));
  const tests = [patterns("(?![\\p{L}\\p{N}])"), patterns("")];
  const tiers = [[], [], [], []];
  for (const page of pages) {
    const { title, text } = searched(page);
    if (!terms.every((term) => text.includes(term))) continue;
    const isInTitle = terms.every((term) => title.includes(term));
    const tier = isInTitle ? tests.findIndex((all) => all.every((word) => word.test(title))) : 3;
    tiers[tier < 0 ? 2 : tier].push(page);
  }
  tiers.slice(0, 2).forEach((tier) => tier.sort((a, b) => a.title.length - b.title.length));
  return tiers.flat();
}
