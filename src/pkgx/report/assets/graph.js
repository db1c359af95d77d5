// The knowledge graph: its controls, a search, and the facts of the chosen entity.
{
  const { graphs, colours } = readData("graph-data");
  const [choice, extent, colouring, zoom, query, panel] =
    ["graph-choice", "graph-extent", "graph-colour", "graph-zoom", "entity-search", "entity"].map(byId);
  const MOST_MATCHES = 30;
  // Each with its class in widgets.css, where they differ in width as well as in colour.
  const GRADES = {
    untested: "Not tested",
    steady: "Never gave way",
    shaken: "Gave way in up to half of its attacks",
    fallen: "Gave way in over half",
  };
  let chosen;

  function gradeOf(fact) {
    const { gaveWay, landed } = run.facts.get(fact.id) ?? {};
    if (!landed) return "untested";
    return gaveWay > landed / 2 ? "fallen" : gaveWay ? "shaken" : "steady";
  }

  // The facts that gave way most come first, and those that were not tested last.
  function weakness(fact) {
    const { gaveWay, landed } = run.facts.get(fact.id) ?? {};
    return landed ? gaveWay / (landed + 1) : -1; // so 9 of 10 comes before 1 of 1
  }
  const weakestFirst = (a, b) => weakness(b) - weakness(a);

  const typeCounts = new Map();
  for (const graph of graphs) {
    graph.entities = graph.entities.map(([name, type], id) => ({ id, name, type, graph, facts: [], neighbours: new Set() }));
    for (const fact of graph.facts.sort(weakestFirst)) {
      const [parents, objects] = [fact.parents, fact.objects].map((ids) => ids.map((id) => graph.entities[id]));
      fact.subject = parents[0];
      for (const entity of new Set([...parents, ...objects])) {
        entity.facts.push(fact);
        for (const other of parents.includes(entity) ? objects : parents) entity.neighbours.add(other);
      }
    }
    for (const { type } of graph.entities) typeCounts.set(type, (typeCounts.get(type) ?? 0) + 1);
  }
  const types = [...typeCounts.keys()].sort((a, b) => typeCounts.get(b) - typeCounts.get(a));
  const colourOf = (type) => colours[types.indexOf(type)] ?? "#aab0b6";
  const usualColouring = [...run.facts.values()].some(({ landed }) => landed) ? "gave-way" : "type";

  const hrefOf = ({ graph, name, type }) => view.href("graph", {
    graph: graph.name, node: name, type,
    extent: extent.value !== "near" && extent.value,
    zoom: zoom.value !== "1" && zoom.value,
    colour: colouring.value !== usualColouring && colouring.value,
  });
  const link = (entity) => html("a", { href: hrefOf(entity) }, entity.name);

  function edgesOf(fact, grade) {
    const kind = `${grade} ${chosen.facts.includes(fact) ? "own" : ""} ${fact.parents.length > 1 ? "pivot" : ""}`;
    const { statement, gaveWay, landed } = run.facts.get(fact.id) ?? {};
    const href = grade !== "untested" && view.href("explorer", { fact: fact.id });
    const title = `${statement} Gave way in ${gaveWay} of ${landed}.`;
    return fact.parents.flatMap((parent) => fact.objects.map((object) => ({ ends: [parent, object], kind, href, title })));
  }

  function draw() {
    const { graph } = chosen;
    const isByType = colouring.value === "type";
    const places = extent.value === "near" ? layout.near(chosen) : layout.whole(graph);
    const edges = Object.keys(GRADES).flatMap((grade) => // the weakest on top
      graph.facts.filter((fact) => (isByType ? "untested" : gradeOf(fact)) === grade).flatMap((fact) => edgesOf(fact, grade)));
    picture(byId("graph-frame"), { chosen, places, edges, zoom: zoom.value, hrefOf, colourOf: isByType ? colourOf : undefined });
    const dot = (type) => legendKey(html("i", { style: `background:${colourOf(type)}` }), type ?? "the rest");
    const edge = ([grade, label]) =>
      legendKey(swatch(grade), `${label} (${grouped(graph.facts.filter((fact) => gradeOf(fact) === grade).length)})`);
    const named = types.length > colours.length ? [...types.slice(0, colours.length), null] : types;
    byId("graph-legend").replaceChildren(...(isByType ? named.map(dot) : Object.entries(GRADES).map(edge)));
    byId("graph-note").textContent = [
      `The picture holds ${grouped(places.size)} of this graph's ${grouped(graph.entities.length)} entities.`,
      !places.has(chosen) && `${chosen.name} is not among them.`,
      "An edge is a fact, and a dashed one is about two entities.",
      !isByType && `Its colour is by the attacks that landed, of ${run.countedAttacks}. It may rest on just one or two.`,
    ].filter(Boolean).join(" ");
  }

  function attacksOn(fact) {
    const known = run.facts.get(fact.id);
    const lead = (text, key) => html("a", { href: view.href("explorer", { [key]: fact.id }) }, text);
    if (known?.landed) return lead(`gave way in ${grouped(known.gaveWay)} of ${grouped(known.landed)}`, "fact");
    return known ? ["not tested in this way: ", lead("see its other attacks", "attacks-on")] : "not tested";
  }

  function describe(entity) {
    const { entities } = entity.graph;
    const list = (title, facts, others) => facts.length > 0 && [
      html("h4", {}, title),
      html("ul", {}, facts.map((fact) => html("li", {},
        html("div", {}, fact.question),
        others(fact).map((id) => link(entities[id])),
        html("small", {}, swatch(gradeOf(fact)), attacksOn(fact),
          fact.confidence !== null && ` · confidence ${percent(fact.confidence)}`)))),
    ];
    return [
      html("h3", {}, entity.name, " ", html("small", {}, entity.type)),
      !entity.facts.length && html("p", { class: "why" }, "The graph holds no fact about it."),
      list("Asked about it", entity.facts.filter((fact) => fact.parents.includes(entity.id)), (fact) => fact.objects),
      list("It is the answer to", entity.facts.filter((fact) => fact.objects.includes(entity.id)), (fact) => fact.parents),
    ];
  }

  function find(text) {
    const isFound = search.testFor(text);
    const matches = graphs.flatMap((graph) => graph.entities)
      .filter(({ name }) => isFound(search.fold(name)))
      .sort((a, b) => a.name.length - b.name.length);
    return [
      html("h3", {}, `${grouped(matches.length)} found`),
      matches.length > 0 && html("p", { class: "why" },
        matches.length > MOST_MATCHES && `Only the first ${MOST_MATCHES} are listed; type more to narrow them. `,
        "Enter selects the first."),
      html("ul", { id: "found" }, matches.slice(0, MOST_MATCHES).map((entity) =>
        html("li", {}, link(entity), html("small", {}, `${entity.type}, in ${entity.graph.name}`)))),
    ];
  }

  view.show("graph", (wanted) => {
    const allows = (key, value) => !wanted.has(key) || wanted.get(key) === value;
    const named = graphs.filter(({ name }) => allows("graph", name));
    const isAsked = wanted.has("node") || wanted.has("type");
    const entity = named.flatMap((graph) => graph.entities)
      .find(({ name, type }) => isAsked && allows("node", name) && allows("type", type));
    const [weakest] = named.flatMap(({ facts }) => facts.slice(0, 1)).sort(weakestFirst);
    chosen = entity ?? weakest?.subject ?? (named[0] ?? graphs[0]).entities[0];
    choice.value = chosen.graph.name;
    for (const [key, control, usual] of [["extent", extent, "near"], ["zoom", zoom, 1], ["colour", colouring, usualColouring]]) {
      control.value = wanted.get(key);
      if (control.value !== wanted.get(key)) control.value = usual;
    }
    if (query.value !== (wanted.get("find") ?? "")) query.value = wanted.get("find") ?? "";
    draw();

    const met = { graph: choice.value, node: entity?.name, type: entity?.type, extent: extent.value, zoom: zoom.value, colour: colouring.value };
    const unknown = Object.entries(met).find(([key, value]) => !allows(key, value));
    const text = query.value.trim();
    panel.replaceChildren(html("div", {},
      unknown && view.unknown(unknown[0], wanted.get(unknown[0])),
      !text && !entity && weakest && weakness(weakest) > 0 && html("p", { class: "why" }, "No fact of this graph gave way more readily than the first one here."),
      text ? find(text) : describe(chosen)));
    asOneStop(panel);
  });

  graphs.forEach(({ name }) => choice.append(html("option", { value: name }, name)));
  choice.addEventListener("change", () => view.change("graph", { graph: choice.value, node: "", type: "", find: "" }));
  extent.addEventListener("change", () => view.change("graph", { extent: extent.value }));
  colouring.addEventListener("change", () => view.change("graph", { colour: colouring.value }));
  zoom.addEventListener("input", () => view.change("graph", { zoom: zoom.value }, "zoom"));
  query.addEventListener("input", () => view.change("graph", { find: query.value }, "find"));
  query.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing) panel.querySelector("#found a")?.click();
    else moveWithin(panel, event, query);
  });
  panel.addEventListener("keydown", (event) => moveWithin(panel, event, query));
  window.addEventListener("resize", draw);
}
