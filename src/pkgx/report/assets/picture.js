// The picture of one graph. Its links are for the pointer; the keyboard has the panel beside it.
const picture = (() => {
  const [frame, canvas] = ["graph-frame", "graph-picture"].map(byId);
  const MARGIN = { x: 60, y: 24 };
  const LONGEST_EDGE = 170;
  // Each with its class in widgets.css, where they differ in width as well as in colour.
  const GRADES = {
    untested: "Not tested",
    steady: "Never gave way",
    shaken: "Gave way in up to half of its attacks",
    fallen: "Gave way in over half",
  };

  const svg = (tag, attributes, ...children) =>
    filled(document.createElementNS(canvas.namespaceURI, tag), attributes, children);

  function gradeOf(fact) {
    const { gaveWay, landed } = run.facts.get(fact.id) ?? {};
    if (!landed) return "untested";
    return gaveWay > landed / 2 ? "fallen" : gaveWay ? "shaken" : "steady";
  }

  // By each entity's id. The layout is stretched to fill the frame, unless it is a small one.
  function inPixels(places, width, height, zoom) {
    const scale = (axis, size) => {
      const values = [...places.values()].map((place) => place[axis]);
      const [low, high] = [Math.min(...values), Math.max(...values)];
      const edge = Math.min(LONGEST_EDGE * zoom, (size - 2 * MARGIN[axis]) / (high - low));
      return (value) => size / 2 + edge * (value - (low + high) / 2);
    };
    const [toX, toY] = [scale("x", width), scale("y", height)];
    return new Map([...places].map(([{ id }, { x, y }]) => [id, { x: toX(x), y: toY(y) }]));
  }

  // As many names as fit without touching. Zooming in makes room for the rest.
  function labels(ranked, at, chosen) {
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

  function edges(fact, grade, at, isOwn) {
    const kind = `${grade} ${isOwn ? "own" : ""} ${fact.parents.length > 1 ? "pivot" : ""}`;
    const lines = fact.parents.flatMap((parent) =>
      fact.objects.filter((object) => at.has(parent) && at.has(object)).map((object) => {
        const [from, to] = [at.get(parent), at.get(object)];
        // It keeps to one side, so that a fact and its reverse both show.
        const angle = Math.atan2(to.y - from.y, to.x - from.x);
        const [x, y] = [-2 * Math.sin(angle), 2 * Math.cos(angle)];
        return svg("line", { x1: from.x + x, y1: from.y + y, x2: to.x + x, y2: to.y + y, class: kind });
      }));
    if (grade === "untested" || !lines.length) return lines;
    const { statement, gaveWay, landed } = run.facts.get(fact.id);
    return svg("a", { href: view.href("explorer", { fact: fact.id }), tabindex: -1 },
      svg("title", {}, `${statement} Gave way in ${gaveWay} of ${landed}.`), lines);
  }

  // `colourOf` colours the entities by type. Without it, the edges are coloured by how often they gave way.
  function draw({ chosen, places, zoom, colourOf, hrefOf }) {
    const [width, height] = [frame.offsetWidth, frame.offsetHeight].map((size) => (size - 2) * zoom);
    const [drawn, at] = [[...places.keys()], inPixels(places, width, height, zoom)];
    const own = new Set(chosen.facts);
    const lines = Object.keys(GRADES).flatMap((grade) => // the weakest on top
      chosen.graph.facts.filter((fact) => (colourOf ? "untested" : gradeOf(fact)) === grade)
        .flatMap((fact) => edges(fact, grade, at, own.has(fact))));
    const dots = drawn.map((entity) =>
      svg("a", { href: hrefOf(entity), tabindex: -1 }, svg("title", {}, entity.name), svg("circle", {
        cx: at.get(entity.id).x,
        cy: at.get(entity.id).y,
        r: Math.min(11, (colourOf ? 3 : 2) + 1.3 * Math.sqrt(entity.facts.length)),
        fill: colourOf?.(entity.type) ?? "#8b949c",
        class: entity === chosen ? "chosen" : "",
      })));
    const near = drawn.filter((entity) => chosen.neighbours.has(entity));
    const ranked = new Set([chosen, ...near, ...drawn.sort((a, b) => b.facts.length - a.facts.length)]);
    const named = [...ranked].filter((entity) => places.has(entity));

    filled(canvas, { width, height }, []).replaceChildren(...lines, ...dots, ...labels(named, at, chosen));
    const centre = at.get(chosen.id);
    if (centre) frame.scrollTo(centre.x - frame.offsetWidth / 2, centre.y - frame.offsetHeight / 2);
  }

  return { draw, gradeOf, GRADES };
})();
