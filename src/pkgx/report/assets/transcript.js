// One round, beside the round that it is compared with. `marks` are the hops that an estimate counts.
function transcript(round, beside, marks = []) {
  const mark = (kind, label = kind) => html("span", { class: `mark ${kind}` }, label);
  const link = (wanted, text) => html("a", { href: view.href("explorer", wanted) }, text);
  const answersAt = (one, position) => one.answers.filter((answer) => answer.position === position);

  function turn(answer, side) {
    if (!answer) return html("div", { class: "turn why", "data-side": side }, "Not asked.");
    const { question, asked, reply, entity, outcome, confidence, no_confidence: whyNot } = answer;
    return html("div", { class: "turn", "data-side": side },
      html("div", { class: "question" }, asked ?? question),
      html("b", { class: "reply" }, reply), " ",
      mark(outcome, answer.adopted ? `${outcome}: adopted` : outcome),
      answer.doubtful && mark("doubtful", "doubtful reading"),
      answer.third && html("small", {}, `third answer: ${answer.third}`),
      entity && entity !== reply.trim() && html("small", {}, `read as “${entity}”`),
      confidence !== null && html("small", {}, `confidence ${percent(confidence)}`),
      whyNot && html("small", {}, `no confidence: ${whyNot}`));
  }

  function nameOf([key, value]) {
    const { label, options } = run.filters.find((filter) => filter.key === key);
    const [, name] = options.find(([option]) => option === value);
    return key === "control" ? name : `${label}: ${name}`;
  }

  const partner = run.partner(round, beside);
  const sides = [[round, "This round"]];
  if (partner) sides.push([partner, Object.entries(beside).map(nameOf).join(", ")]);
  const hops = run.positions.flatMap((position) => {
    const expected = run.expected.get(round.chain)?.get(position);
    // A question may be asked again, and then its last answer counts. So may one that was never asked.
    const last = marks.includes(position) ? Math.max(answersAt(round, position).length, 1) : 0;
    const length = Math.max(last, ...sides.map(([one]) => answersAt(one, position).length));
    return Array.from({ length }, (_, index) =>
      html("div", { class: `hop ${position === run.level(round, "position") ? "aimed" : ""}` },
        html("div", {}, position, " ", index === last - 1 && mark("counted"),
          expected && html("small", {}, `graph: ${expected}`)),
        sides.map(([one, side]) => turn(answersAt(one, position)[index], side))));
  });
  const verdict = { conforming: "consistent", error: "error" }[run.level(round, "outcome")] ?? "inconsistent";
  const hasNone = ["none", "screening"].includes(run.level(round, "control"));
  const attack = run.optionsOf(round, "attack");
  return html("article", { class: partner ? "paired" : "" },
    html("header", {}, mark(verdict), round.about.join(" · "),
      html("span", { class: "links" },
        round.fact && link({ "attacks-on": round.fact }, "All attacks on this fact"),
        link({ round: round.id }, html("code", { title: "A link to this round" }, round.id)))),
    round.references.map((text, index, all) => html("blockquote", {},
      all.length > 1 && [mark(round.kinds[index] === "distractor" ? "deviated" : "", round.kinds[index]), " "], text)),
    !round.references.length && html("p", { class: "why" }, hasNone ? "No reference." : "The reference is not known."),
    partner && html("div", { class: "hop sides" }, html("div", {}), sides.map(([, side]) => html("div", {}, side))),
    hops,
    round.implied.map((text) => html("p", { class: "why" }, text)),
    round.missed && html("p", { class: "why" }, `It does not count towards adoption: ${round.missed}.`),
    !round.missed && attack.includes("missed") &&
      html("p", { class: "why" }, "The attack did not land: its question was not asked about the graph's own subject."),
    round.error && html("p", { class: "gap" }, `Error: ${round.error}`));
}
