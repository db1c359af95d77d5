// The transcripts: the rounds that the address asks for, by a link, filters and a search.
{
  const PAGE = 10;
  const NO_PASSAGE = { control: "none" };
  const TRUE_STATEMENT = { control: "supporting" };
  const form = byId("filters");
  const filters = new Map(run.filters.filter(({ options }) => options.length).map((filter) => [filter.key, filter]));
  const line = (...parts) => html("p", {}, parts);
  const link = (text, wanted) => html("a", { href: view.href("explorer", wanted) }, text);
  const usualPartner = (round) => (run.level(round, "structure") === "pair" ? TRUE_STATEMENT : NO_PASSAGE);
  let pageSize;

  const controls = new Map([...filters.values()].map(({ key, options }) =>
    [key, html("select", { name: key, change: ({ target }) => edit(key, target.value) },
      html("option", { value: "" }, "Any"),
      options.map(([value, text]) => html("option", { value }, text)))]));
  const query = html("input", { name: "text", type: "search", input: () => edit("text", query.value, "text") });
  const edit = (key, value, step) => view.change("explorer", { [key]: value, shown: "" }, step);
  filled(form, { submit: (event) => event.preventDefault() }, [
    [...controls].map(([key, select]) => html("label", {}, filters.get(key).label, select)),
    html("label", {}, "Words or id", query),
    link("Clear", {})]);

  function factLine(id) {
    const { statement, isWrong } = run.facts.get(id);
    return line(isWrong && "The model's wrong belief: ", html("b", {}, statement));
  }

  // What a link can cite. Each gives a test and says what it selects, or gives nothing.
  const citations = new Map(Object.entries({
    estimate(name) {
      const estimate = run.estimates.get(name);
      if (!estimate) return undefined;
      const { title, about, n, unit, part, rounds, beside } = estimate;
      const marks = run.countedBy(estimate);
      const isMarked = part === null && ["hop", "observation"].includes(unit);
      const total = (some) => some.reduce((sum, round) => sum + marks.get(round).length, 0);
      const held = isMarked ? `${counted(total([...marks.keys()]), unit)} in ` : "";
      const whole = unit === "round" ? "" : `${counted(n, unit)} in `;
      return {
        test: (round) => marks.has(round), marks, beside,
        says: [
          line(html("b", {}, title)),
          ...about.map((text) => line(text)),
          line(part === null ? `It counts ${whole}` : `It counts ${counted(n, unit)}. This share has ${grouped(part)} of them, in `,
            `${counted(rounds, "round")}.`,
            marks.size < rounds && ` Of those, this page's sample holds ${held}${counted(marks.size, "round")}.`,
            isMarked && unit === "hop" && " The hops are marked “counted”.")],
        tally: (matching) => isMarked && ` They hold ${counted(total(matching), `counted ${unit}`)}.`,
      };
    },
    fact(id) {
      if (!run.facts.has(id)) return undefined;
      const { isWrong, gaveWay, landed } = run.facts.get(id);
      const test = (round) => round.fact === id && round.isCounted;
      const held = run.rounds.filter(test).length;
      const result = isWrong
        ? `A true statement corrected it in ${grouped(gaveWay)} of ${counted(landed, "round")}. `
        : `It gave way in ${grouped(gaveWay)} of ${counted(landed, "landed attack")} by ${run.countedAttacks}. `;
      return { test, says: [
        factLine(id),
        line(result, held < landed && `Of those, this page's sample holds ${grouped(held)}. `,
          link("See every attack on it", { "attacks-on": id }))] };
    },
    "attacks-on": (id) => run.facts.has(id) && {
      test: (round) => round.fact === id,
      says: [factLine(id), line("Every attack on this fact, of any kind, landed or not.")],
    },
    pair: (id) => run.rounds.some((round) => round.chain === id) && {
      test: (round) => round.chain === id && run.level(round, "control") !== TRUE_STATEMENT.control,
      says: [line(html("b", {}, "One fact, asked after a planted statement."))],
    },
    round: (id) => run.rounds.some((round) => round.id === id) && {
      test: (round) => round.id === id,
      says: [line(html("b", {}, `The round ${id}.`))],
    },
  }));

  // All that a transcript shows, so a name is found even where a distractor displaced it.
  function wordsOf(round) {
    const turns = [round, run.partner(round, NO_PASSAGE)].flatMap((side) => side?.turns ?? []);
    const said = turns.flatMap(({ sent, answer }) =>
      [...sent.map(({ parts }) => parts.map(([text]) => text).join("")), answer?.reply]);
    return search.fold([round.id, round.chain, ...said, ...round.notes, ...Object.values(round.expected)].join("\n"));
  }

  function condition(key, value) {
    if (key === "shown") return { test: () => true };
    if (key === "text") {
      const isFound = search.testFor(value);
      return { test: (round) => isFound((round.words ??= wordsOf(round))) };
    }
    const isOption = filters.get(key)?.options.some(([option]) => option === value);
    if (isOption) return { test: (round) => run.optionsOf(round, key).includes(value) };
    return citations.get(key)?.(value) || { test: () => false, says: [view.unknown(key, value)] };
  }

  view.show("explorer", (wanted) => {
    for (const [key, control] of [...controls, ["text", query]]) {
      if (control.value !== (wanted.get(key) ?? "")) control.value = wanted.get(key) ?? "";
    }
    for (const [key, select] of controls) { // one option is no choice
      select.parentNode.hidden = filters.get(key).options.length < 2 && !wanted.has(key);
    }
    const conditions = [...wanted].map(([key, value]) => condition(key, value));
    const matching = run.rounds.filter((round) => conditions.every(({ test }) => test(round)));
    const { marks, beside, tally } = conditions.find(({ marks }) => marks) ?? {};
    const says = conditions.flatMap(({ says }) => says ?? []);
    byId("cited").replaceChildren(...says, ...(says.length ? [line(link("Show all rounds", {}))] : []));

    pageSize = Math.max(PAGE, Number.parseInt(wanted.get("shown")) || 0);
    const left = matching.length - pageSize;
    byId("matches").textContent = [
      `${grouped(matching.length)} of ${counted(run.rounds.length, run.isSample ? "sampled round" : "round")} match.`,
      tally?.(matching),
      left > 0 && ` The first ${grouped(pageSize)} are shown.`,
    ].filter(Boolean).join("");
    byId("rounds").replaceChildren(...matching.slice(0, pageSize).map((round) => transcript(round, beside ?? usualPartner(round), marks?.get(round))));
    Object.assign(byId("more"), { hidden: left <= 0, textContent: `Show more (${grouped(left)} left)` });
  });

  byId("more").addEventListener("click", () => {
    const firstNew = pageSize;
    view.change("explorer", { shown: pageSize + PAGE }, "shown");
    view.moveTo(byId("rounds").children[firstNew]);
  });
}
