// The picture of a graph, and what goes with it. Its links are for the pointer; the keyboard has the panel beside it.
// An edge has two `ends`, by their entities' ids, and a `kind` from widgets.css. Later ones are drawn on top.
// `colourOf` colours the entities by type, and `hrefOf` makes them links.
function picture(frame, { chosen, places, edges, zoom = 1, colourOf, hrefOf }) {
  const MARGIN = { x: 60, y: 24 };
  const LONGEST_EDGE = 170;
  const canvas = frame.querySelector("svg");
  const [width, height] = [frame.offsetWidth, frame.offsetHeight].map((size) => (size - 2) * zoom);

  const svg = (tag, attributes, ...children) =>
    filled(document.createElementNS(canvas.namespaceURI, tag), attributes, children);
  const linked = (href, title, shape) => (href ? svg("a", { href, tabindex: -1 }, svg("title", {}, title), shape) : shape);

  // The layout is stretched to fill the frame, unless it is a small one.
  function scale(axis, size) {
    const values = [...places.values()].map((place) => place[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const edge = Math.min(LONGEST_EDGE * zoom, (size - 2 * MARGIN[axis]) / (high - low));
    return (value) => size / 2 + edge * (value - (low + high) / 2);
  }
  const [toX, toY] = [scale("x", width), scale("y", height)];
  const at = new Map([...places].map(([{ id }, { x, y }]) => [id, { x: toX(x), y: toY(y) }]));

  // It keeps to one side, so that a fact and its reverse both show.
  function line({ ends, kind, href, title }) {
    const [from, to] = ends.map((id) => at.get(id));
    const angle = Math.atan2(to.y - from.y, to.x - from.x);
    const [x, y] = [-2 * Math.sin(angle), 2 * Math.cos(angle)];
    return linked(href, title, svg("line", { x1: from.x + x, y1: from.y + y, x2: to.x + x, y2: to.y + y, class: kind }));
  }

  const dot = (entity) => linked(hrefOf?.(entity), entity.name, svg("circle", {
    cx: at.get(entity.id).x,
    cy: at.get(entity.id).y,
    r: Math.min(11, (colourOf ? 3 : 2) + 1.3 * Math.sqrt(entity.facts.length)),
    fill: colourOf?.(entity.type) ?? "#8b949c",
    class: entity === chosen ? "chosen" : "",
  }));

  // As many names as fit without touching. Zooming in makes room for the rest.
  function labels(ranked) {
    const taken = [];
    return ranked.flatMap(({ id, name }) => {
      const short = name.length > 22 ? `${name.slice(0, 21)}…` : name;
      const box = { x: at.get(id).x, y: at.get(id).y - 10, half: 3.2 * short.length + 3 };
      const touches = (other) =>
        Math.abs(other.x - box.x) < other.half + box.half && Math.abs(other.y - box.y) < 15;
      if (taken.some(touches)) return [];
      taken.push(box);
      return [svg("text", { x: box.x, y: box.y, class: id === chosen.id ? "chosen" : "" }, short)];
    });
  }

  const drawn = [...places.keys()];
  const near = drawn.filter((entity) => chosen.neighbours.has(entity));
  const ranked = new Set([chosen, ...near, ...[...drawn].sort((a, b) => b.facts.length - a.facts.length)]);
  filled(canvas, { width, height }, []).replaceChildren(
    ...edges.filter(({ ends }) => ends.every((id) => at.has(id))).map(line),
    ...drawn.map(dot),
    ...labels([...ranked].filter((entity) => places.has(entity))));
  const centre = at.get(chosen.id);
  if (centre) frame.scrollTo(centre.x - frame.offsetWidth / 2, centre.y - frame.offsetHeight / 2);
}

const swatch = (grade) => html("i", { class: `edge ${grade}` });
const legendKey = (mark, label) => html("span", { class: "key" }, mark, label);

// A panel is one tab stop, however many links it has.
function asOneStop(panel) {
  panel.scrollTo(0, 0);
  panel.querySelectorAll("a").forEach((link, index) => (link.tabIndex = index ? -1 : 0));
}

// The arrows move between its links, and up to the control `above` it.
function moveWithin(panel, event, above) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const links = [...panel.querySelectorAll("a")];
  const next = links.indexOf(event.target) + step;
  (next < 0 ? above : links[next])?.focus();
}
