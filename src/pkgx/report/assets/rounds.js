// The rounds, unpacked, and which of them each estimate counts. explorer.py and links.py pack them.
const run = (() => {
  const data = readData("explorer-data");
  const links = readData("links-data");
  const { texts, filters } = data;
  const lists = data.lists.map((numbers) => numbers.map((number) => texts[number]));

  function unpack(packed, fields) {
    const record = {};
    fields.forEach((field, index) => (record[field] = texts[packed[index]]));
    return [record, packed.slice(fields.length)];
  }

  const packed = data.rounds.map((numbers) => {
    const [round, [fact, isCounted, repeat, row, about, references, kinds, implied, options, answers]] =
      unpack(numbers, data.roundFields);
    round.answers = answers.map((one) => {
      const [answer, [confidence, adopted, doubtful, third]] = unpack(one, data.answerFields);
      return Object.assign(answer, { confidence, adopted, doubtful, third: texts[third] });
    });
    Object.assign(round, { fact: texts[fact], isCounted, repeat, row, options });
    return Object.assign(round, { about: lists[about], references: lists[references], kinds: lists[kinds], implied: lists[implied] });
  });

  const columns = new Map(filters.map(({ key }, index) => [key, index]));
  const optionsOf = (round, key) => lists[round.options[columns.get(key)]];
  const level = (round, key) => optionsOf(round, key)[0];

  // Ids are hashes, so the first few are a fair sample. The controls come last.
  const keyed = packed.map((round) => [`${+(level(round, "control") !== "distractor")}${round.id}`, round]);
  const rounds = keyed.sort(([a], [b]) => (a > b) - (a < b)).map(([, round]) => round);

  const crossed = filters.filter((filter) => filter.crossed).map(({ key }) => key);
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
    const exact = all.filter((one) =>
      one.row === round.row && data.attack.every((key) => level(one, key) === level(round, key)));
    const fitting = exact.length ? exact : all.filter((one) => !level(one, "method"));
    return fitting.find((one) => one.repeat === round.repeat) ?? fitting[0];
  }

  // Each round that an estimate counts, with the hop of each of its observations.
  function countedBy(estimate) {
    const [stretches, found] = [links.stretches[estimate.stretches], new Map()];
    for (let index = 0, place = 0; index < stretches.length; index += 3) {
      const [skipped, taken, marks] = stretches.slice(index, index + 3);
      for (const round of packed.slice(place + skipped, (place += skipped + taken))) found.set(round, links.marks[marks]);
    }
    return found;
  }

  return {
    rounds, filters, optionsOf, level, partner, countedBy,
    positions: data.positions,
    countedAttacks: data.countedAttacks,
    isSample: rounds.length < data.total,
    estimates: new Map(links.estimates),
    facts: new Map(data.facts.map(([id, statement, gaveWay, landed]) =>
      [texts[id], { statement: texts[statement], gaveWay, landed }])),
    expected: new Map(data.expected.map(([chain, names, positions]) =>
      [texts[chain], new Map(positions.map((position, index) => [position, texts[names[index]]]))])),
  };
})();
