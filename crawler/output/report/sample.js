// How many of the results are right, going by the marks on a random sample of them.

const Z = 1.96; // for 95%
const sample = pages.filter((page) => page.drawn);
const percent = (share) => `${Math.round(100 * share)}%`;

function wilsonInterval(right, total) {
  const middle = (right + Z ** 2 / 2) / (total + Z ** 2);
  const margin = Z * Math.sqrt(right * (total - right) / total + Z ** 2 / 4) / (total + Z ** 2);
  return [Math.max(middle - margin, 0), middle + margin];
}

function showPrecision() {
  const given = sample.map(markOf).filter((wanted) => wanted !== null);
  const right = given.filter(Boolean).length;
  $("unmeasured").hidden = given.length > 0 || !sample.length;
  for (const output of document.querySelectorAll(".precision")) output.hidden = !given.length;
  if (!given.length) return;
  const [low, high] = wilsonInterval(right, given.length).map(percent);
  for (const output of document.querySelectorAll(".precision")) {
    output.replaceChildren(
      element("b", "", `${percent(right / given.length)} right`),
      ` (95% interval: ${low} to ${high}), from ${given.length} of the sample's ${sample.length} pages`);
  }
}
