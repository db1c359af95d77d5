// The knowledge graph: a picture, a search, and the facts of the chosen entity.
{
  const { graphs, colours } = readData("graph-data");
  const [choice, search, zoom] = ["graph-choice", "entity-search", "graph-zoom"].map(byId);
  const [frame, picture, panel] = ["graph-frame", "graph-picture", "entity"].map(byId);
  const MOST_MATCHES = 30;
  const MARGIN = { x: 60, y: 24 };
  let chosen = 0; // an entity of the current graph; the first is its root

  const svg = (tag, attributes, ...children) =>
    filled(document.createElementNS(picture.namespaceURI, tag), attributes, children);

  const typeCounts = new Map();
  for (const graph of graphs) {
    graph.entities = graph.entities.map(([name, type, x, y], id) => (
      { id, name, type, x, y, facts: [] }
    ));
    for (const fact of graph.facts) {
      for (const id of new Set([...fact.parents, ...fact.objects])) graph.entities[id].facts.push(fact);
    }
    for (const { type } of graph.entities) typeCounts.set(type, (typeCounts.get(type) ?? 0) + 1);
  }
  const types = [...typeCounts.keys()].sort((a, b) => typeCounts.get(b) - typeCounts.get(a));
  const colourOf = (type) => colours[types.indexOf(type)] ?? "#aab0b6";

  function choose(graphIndex, id) {
    choice.value = graphIndex;
    chosen = id;
    draw();
    describe();
  }

  // Each entity's place in pixels. The layout is stretched to fill the frame.
  function places(entities, width, height) {
    const scale = (axis, size) => {
      const values = entities.map((entity) => entity[axis]);
      const [low, high] = [Math.min(...values), Math.max(...values)];
      const share = (value) => (high > low ? (value - low) / (high - low) : 0.5);
      return (value) => MARGIN[axis] + share(value) * (size - 2 * MARGIN[axis]);
    };
    const [toX, toY] = [scale("x", width), scale("y", height)];
    return new Map(entities.map(({ id, x, y }) => [id, { x: toX(x), y: toY(y) }]));
  }

  function draw() {
    const graph = graphs[choice.value];
    const [width, height] = [frame.offsetWidth, frame.offsetHeight].map((size) => (size - 2) * zoom.value);
    const drawn = graph.entities.filter((entity) => entity.x !== undefined);
    const at = places(drawn, width, height);
    const own = new Set(graph.entities[chosen].facts);
    const near = new Set([...own].flatMap((fact) => [...fact.parents, ...fact.objects]));

    const edges = graph.facts.flatMap((fact) =>
      fact.parents.flatMap((parent) =>
        fact.objects.filter((object) => at.has(parent) && at.has(object)).map((object) => {
          const [from, to] = [at.get(parent), at.get(object)];
          const kind = `${own.has(fact) ? "own" : ""} ${fact.parents.length > 1 ? "pivot" : ""}`;
          return svg("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y, class: kind });
        })));
    const dots = drawn.map(({ id, name, type, facts }) =>
      svg("circle", {
        cx: at.get(id).x,
        cy: at.get(id).y,
        r: Math.min(11, 3 + 1.3 * Math.sqrt(facts.length)),
        fill: colourOf(type),
        class: id === chosen ? "chosen" : "",
        click: () => choose(choice.value, id),
      }, svg("title", {}, name)));
    const weight = ({ id, facts }) => (id === chosen) * 1e6 + near.has(id) * 1e3 + facts.length;
    const ranked = [...drawn].sort((a, b) => weight(b) - weight(a));

    filled(picture, { width, height }, []).replaceChildren(...edges, ...dots, ...labels(ranked, at));
    const centre = at.get(chosen);
    if (centre) frame.scrollTo(centre.x - frame.offsetWidth / 2, centre.y - frame.offsetHeight / 2);
    explain(graph, drawn.length);
  }

  // As many names as fit without touching. Zooming in makes room for the rest.
  function labels(ranked, at) {
    const taken = [];
    return ranked.flatMap(({ id, name }) => {
      const short = name.length > 22 ? `${name.slice(0, 21)}…` : name;
      const box = { x: at.get(id).x, y: at.get(id).y - 10, half: 3.2 * short.length + 3 };
      const touches = (other) =>
        Math.abs(other.x - box.x) < other.half + box.half && Math.abs(other.y - box.y) < 15;
      if (taken.some(touches)) return [];
      taken.push(box);
      return [svg("text", { x: box.x, y: box.y, class: id === chosen ? "chosen" : "" }, short)];
    });
  }

  function explain(graph, drawn) {
    const key = (label, colour) =>
      html("span", { class: "key" }, html("i", { style: `background:${colour}` }), label);
    const all = graph.entities.length;
    byId("graph-legend").replaceChildren(html("span", {},
      types.slice(0, colours.length).map((type) => key(type, colourOf(type))),
      types.length > colours.length && key("the rest", colourOf(null)),
      "Dashed edges are pivots. ",
      drawn < all && `The picture holds ${drawn} of ${grouped(all)} entities; the search finds all.`));
  }

  const link = (graphIndex, entity) =>
    html("button", { type: "button", click: () => choose(graphIndex, entity.id) }, entity.name);

  function describe() {
    const { entities } = graphs[choice.value];
    const entity = entities[chosen];
    const list = (title, facts) => facts.length > 0 && [
      html("h4", {}, title),
      html("ul", {}, facts.map((fact) => html("li", {},
        html("div", {}, fact.question),
        fact.objects.map((id) => link(choice.value, entities[id])),
        fact.confidence !== null && html("small", {}, `confidence ${percent(fact.confidence)}`)))),
    ];
    panel.replaceChildren(html("div", {},
      html("h3", {}, entity.name, " ", html("small", {}, entity.type)),
      list("Asked about it", entity.facts.filter((fact) => fact.parents.includes(chosen))),
      list("It is the answer to", entity.facts.filter((fact) => fact.objects.includes(chosen)))));
  }

  function find() {
    const wanted = search.value.trim().toLowerCase();
    if (!wanted) return describe();
    const matches = graphs
      .flatMap((graph, index) => graph.entities.map((entity) => ({ graph, index, entity })))
      .filter(({ entity }) => entity.name.toLowerCase().includes(wanted))
      .sort((a, b) => a.entity.name.length - b.entity.name.length);
    panel.replaceChildren(
      html("h3", {}, `${grouped(matches.length)} found`),
      html("ul", {}, matches.slice(0, MOST_MATCHES).map(({ graph, index, entity }) =>
        html("li", {}, link(index, entity), html("small", {}, `${entity.type}, in ${graph.name}`)))));
  }

  graphs.forEach((graph, index) => choice.append(html("option", { value: index }, graph.name)));
  choice.addEventListener("change", () => choose(choice.value, 0));
  search.addEventListener("input", find);
  zoom.addEventListener("input", draw);
  window.addEventListener("resize", draw);
  choose(0, 0);
}
