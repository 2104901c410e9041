// The job's pages, as pages.py packs them. The report's scripts are joined into one module.

const FIELDS = [
  "url", "title", "kind", "score", "request", "parent", "applied", "appliedAt", "doubtful", "drawn",
  "change", "passage", "reason", "side", "wordsFor", "wordsAgainst", "remark",
];
const $ = (id) => document.getElementById(id);

const pages = await unpack($("data").textContent);
$("data").remove();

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
  return rows.map((row) => {
    const page = { searched: null };
    FIELDS.forEach((field, index) => { page[field] = row[index]; });
    return page;
  });
}
