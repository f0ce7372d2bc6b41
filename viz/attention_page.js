// `examples` is [{title, layers: [{name, queries, keys, heads}]}], where a head is a table
// [queries, keys] of thousandths, row by row. Labels only ever become textContent.
const byId = (id) => document.getElementById(id);
const cellSize = 22;
const ink = [8, 69, 156];
let layer, weights;

const weightAt = (query, key) => weights[query * layer.keys.length + key];

// Refills a menu, and keeps its choice if that is still on offer.
function offer(id, names, otherwise) {
  const kept = names.indexOf(byId(id).value);
  byId(id).replaceChildren(...names.map((name) => new Option(name, name)));
  byId(id).selectedIndex = kept >= 0 ? kept : otherwise;
  return byId(id).selectedIndex;
}

function fillWithWords(id, words, point) {
  byId(id).replaceChildren(...words.map((word, index) => {
    const span = document.createElement("span");
    span.textContent = word;
    if (byId(id).className === "words") span.tabIndex = 0;
    span.onmouseenter = span.onfocus = () => point(index);
    return span;
  }));
}

function shade(id, weightOf) {
  [...byId(id).children].forEach((span, index) => {
    span.style.background = `rgba(${ink}, ${weightOf(index)})`;
    span.style.color = weightOf(index) > 0.55 ? "white" : "";
  });
}

function mark(ids, chosen) {
  for (const id of ids) {
    [...byId(id).children].forEach((span, i) => span.classList.toggle("chosen", i === chosen));
  }
}

// Points at a query, at a key, or at both. The other is -1.
function point(query, key) {
  mark(["queries", "rows"], query);
  mark(["keys", "columns"], key);
  shade("keys", (k) => (query < 0 ? 0 : weightAt(query, k)));
  shade("queries", (q) => (query < 0 ? weightAt(q, key) : 0));
  if (query < 0) {
    byId("reading").textContent = `Lit: the words that attend to “${layer.keys[key]}”`;
    return;
  }
  const shown = key >= 0 ? [key] : [...layer.keys.keys()]
    .filter((k) => weightAt(query, k) >= 0.005)
    .sort((a, b) => weightAt(query, b) - weightAt(query, a))
    .slice(0, 3);
  const parts = shown.map((k) => `“${layer.keys[k]}” ${weightAt(query, k).toFixed(2)}`);
  byId("reading").textContent = `“${layer.queries[query]}” → ${parts.join(", ") || "nothing"}`;
}

function drawMap() {
  const map = byId("map");
  map.width = layer.keys.length;
  map.height = layer.queries.length;
  map.style.width = `${map.width * cellSize}px`;
  map.style.height = `${map.height * cellSize}px`;
  if (weights.length === 0) return;
  const image = new ImageData(map.width, map.height);
  weights.forEach((weight, i) => image.data.set([...ink, 255 * weight], 4 * i));
  map.getContext("2d").putImageData(image, 0, 0);
  const cellAt = (offset, count) => Math.min(Math.floor(Math.max(offset, 0) / cellSize), count - 1);
  map.onmousemove = (e) => point(cellAt(e.offsetY, map.height), cellAt(e.offsetX, map.width));
}

function show() {
  const { layers } = examples[offer("example", examples.map((example) => example.title), 0)];
  layer = layers[offer("layer", layers.map(({ name }) => name), layers.length - 1)];
  const numbers = layer.heads.map((_, head) => `${head}`);
  const head = offer("head", numbers.length > 1 ? ["mean of all", ...numbers] : ["only"], 0);
  const heads = head === 0 ? layer.heads : [layer.heads[head - 1]];
  weights = heads[0].map((_, i) => heads.reduce((sum, h) => sum + h[i], 0) / heads.length / 1000);

  for (const id of ["queries", "rows"]) fillWithWords(id, layer.queries, (q) => point(q, -1));
  for (const id of ["keys", "columns"]) fillWithWords(id, layer.keys, (k) => point(-1, k));
  drawMap();
  if (weights.length > 0) point(0, -1);
}

examples.forEach((example, index) => (example.title = `${index + 1}. ${example.title}`));
byId("choices").onchange = show;
show();
