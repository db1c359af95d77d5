// Which entities of a graph are drawn, and where. Each function gives their places, in units of one edge.
const layout = (() => {
  const MOST_NEAR = 20;
  const MOST_DRAWN = 600; // the cost grows with the square
  const STEPS = 30;

  // The number of edges from `start` to each entity, the nearest first.
  function distances(start, isAllowed = () => true) {
    const found = new Map([[start, 0]]);
    for (const [entity, distance] of found) {
      for (const next of entity.neighbours) if (!found.has(next) && isAllowed(next)) found.set(next, distance + 1);
    }
    return found;
  }

  // Each pair is moved towards its distance in the graph, by ever smaller steps. This is stress
  // minimization by gradient descent (Zheng, Pawar and Goodman, 2018).
  function place(entities) {
    const places = new Map(entities.map((entity, index) => [entity, { x: Math.cos(index), y: Math.sin(index) }]));
    const unconnected = Math.max(3, Math.sqrt(entities.length) / 2);
    const pairs = entities.flatMap((entity, index) => {
      const found = distances(entity, (other) => places.has(other));
      return entities.slice(0, index).map((other) => [places.get(entity), places.get(other), found.get(other) ?? unconnected]);
    });
    pairs.forEach((pair, index) => { // a shuffle that is the same on every visit
      const other = (index * 7919) % pairs.length;
      [pairs[index], pairs[other]] = [pairs[other], pair];
    });
    for (let step = 0; step < STEPS; step++) {
      const rate = 200 * 0.75 ** step;
      for (const [a, b, wished] of pairs) {
        const apart = Math.hypot(a.x - b.x, a.y - b.y) || 1e-6;
        const pull = (Math.min(1, rate / wished ** 2) * (apart - wished)) / (2 * apart);
        const [x, y] = [pull * (a.x - b.x), pull * (a.y - b.y)];
        [a.x, a.y, b.x, b.y] = [a.x - x, a.y - y, b.x + x, b.y + y];
      }
    }
    return places;
  }

  function whole(graph) {
    // A table's unknown subjects would crowd out its known facts.
    const known = graph.entities.filter(({ facts }) => facts.length);
    const nearestFirst = new Set([...distances(known[0] ?? graph.entities[0]).keys(), ...known]);
    return place([...nearestFirst].slice(0, MOST_DRAWN));
  }

  return {
    near: (entity) => place([...distances(entity).keys()].slice(0, MOST_NEAR)),
    whole: (graph) => (graph.places ??= whole(graph)),
  };
})();
