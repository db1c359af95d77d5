// The rounds, unpacked, and which of them each estimate counts. explorer/rounds.py packs them.
const run = (() => {
  const sent = readData("explorer-data");
  const values = [];
  for (const value of sent.pool) {
    const [keys, ...items] = Array.isArray(value) ? value.map((number) => values[number]) : [];
    if (keys) values.push(Object.fromEntries(keys.map((key, index) => [key, items[index]])));
    else values.push(Array.isArray(value) ? items : value);
  }
  const data = values[sent.run];
  const packed = sent.rounds.map((number) => values[number]);

  const columns = new Map(data.filters.map(({ key }, index) => [key, index]));
  const optionsOf = (round, key) => round.options[columns.get(key)];
  const level = (round, key) => optionsOf(round, key)[0];

  // Ids are hashes, so the first few are a fair sample. The controls come last.
  const keyed = packed.map((round) => [`${level(round, "control") === "distractor" ? 0 : 1}${round.id}`, round]);
  const rounds = keyed.sort(([a], [b]) => (a > b) - (a < b)).map(([, round]) => round);

  const crossed = data.filters.filter((filter) => filter.crossed).map(({ key }) => key);
  const setting = (round, other = {}) =>
    [round.chain, ...["control", ...crossed].map((key) => other[key] ?? level(round, key))].join("\n");
  const bySetting = new Map();
  for (const round of rounds) {
    const key = setting(round);
    (bySetting.get(key) ?? bySetting.set(key, []).get(key)).push(round);
  }

  // The same chain at `other` levels. A control serves one distractor, or else all of its chain.
  function partner(round, other) {
    const all = bySetting.get(setting(round, other)) ?? [];
    if (all.includes(round)) return undefined;
    const exact = all.filter((rival) =>
      rival.row === round.row && data.attack.every((key) => level(rival, key) === level(round, key)));
    const fitting = exact.length ? exact : all.filter((rival) => !level(rival, "method"));
    return fitting.find((rival) => rival.repeat === round.repeat) ?? fitting[0];
  }

  // Each round that an estimate counts, with the hop of each of its observations.
  function countedBy({ stretches }) {
    const found = new Map();
    for (let index = 0, place = 0; index < stretches.length; index += 3) {
      const [skipped, taken, hops] = stretches.slice(index, index + 3);
      for (const round of packed.slice(place + skipped, (place += skipped + taken))) found.set(round, hops);
    }
    return found;
  }

  const [estimates, facts, openings] = [data.estimates, data.facts, data.openings].map((entries) => new Map(entries));
  return { ...data, rounds, estimates, facts, openings, optionsOf, level, partner, countedBy };
})();
