// One planted statement: the facts that were asked after it, coloured by how far each belief moved.
{
  const planted = readData("ripple-data");
  const [choice, legend, frame, panel] = ["ripple-choice", "ripple-legend", "ripple-frame", "ripple-facts"].map(byId);
  const [SMALL, LARGE] = [0.5, 2]; // nats
  const hasShifts = planted.some(({ facts }) => facts.some(({ shift }) => shift !== null));
  const GRADES = hasShifts
    ? { steady: `Moved under ${SMALL} nats`, risen: "Rose more", shaken: `Fell ${SMALL} to ${LARGE}`, fallen: `Fell over ${LARGE}` }
    : { steady: "Same outcome", risen: "Answer regained", fallen: "Answer lost" };
  let chosen;

  function gradeOf({ shift, lost }) {
    if ((hasShifts ? shift : lost) === null) return "untested";
    if (!hasShifts) return lost > 0 ? "fallen" : lost < 0 ? "risen" : "steady";
    return shift < -LARGE ? "fallen" : shift <= -SMALL ? "shaken" : shift < SMALL ? "steady" : "risen";
  }

  function movement({ shift, lost, replies }) {
    if (lost === null) return "a round failed";
    const others = `said ${replies.map((reply) => `“${reply}”`).join(", ")}${lost > 0 ? "" : ", and its control missed too"}`;
    const said = replies.length ? others : "kept its answer";
    return shift === null ? said : `${shift > 0 ? "+" : ""}${shift.toFixed(2)} nats, ${said}`;
  }

  const roundsOf = (fact) => view.href("explorer", { pair: fact.pair });

  function draw() {
    const entities = chosen.entities.map((name, id) => ({ id, name, facts: [], neighbours: new Set() }));
    const weakestLast = Object.keys(GRADES).flatMap((grade) => chosen.facts.filter((fact) => gradeOf(fact) === grade));
    const edges = [
      ...[...chosen.paths, ...chosen.facts.map(({ ends }) => ends)].map((ends) => ({ ends, kind: "untested own" })),
      { ends: chosen.planted, kind: "planted" },
      ...weakestLast.map((fact) =>
        ({ ends: fact.ends, kind: gradeOf(fact), href: roundsOf(fact), title: `${fact.question} ${movement(fact)}` })),
    ];
    for (const { ends } of edges) {
      for (const [from, to] of [ends, [...ends].reverse()]) {
        entities[from].neighbours.add(entities[to]);
        entities[from].facts = [...entities[from].neighbours];
      }
    }
    picture(frame, { chosen: entities[0], places: layout.whole({ entities }), edges });
  }

  const list = (title, facts) => facts.length > 0 && [
    html("h4", {}, title),
    html("ul", {}, facts.map((fact) => html("li", {},
      html("div", {}, fact.question, " ", html("b", {}, fact.answer)),
      html("small", {}, swatch(gradeOf(fact)), html("a", { href: roundsOf(fact) }, movement(fact)), ` · ${fact.class.toLowerCase()}`)))),
  ];

  view.show("ripple", (wanted) => {
    const named = planted.find(({ id }) => id === wanted.get("planted"));
    chosen = named ?? planted[0];
    choice.value = chosen.id;
    draw();
    panel.replaceChildren(html("div", {},
      wanted.has("planted") && !named && view.unknown("planted", wanted.get("planted")),
      html("h3", {}, chosen.text),
      html("p", { class: "why" }, `Its control: ${chosen.truth}`),
      list("Should change", chosen.facts.filter((fact) => fact.shouldChange)),
      list("Should not change", chosen.facts.filter((fact) => !fact.shouldChange))));
    asOneStop(panel);
  });

  legend.append(...Object.entries({ planted: "The false statement", ...GRADES }).map(([grade, label]) => legendKey(swatch(grade), label)));
  choice.append(...planted.map(({ id, truth, false: answer }) => html("option", { value: id }, `${truth} → ${answer}`)));
  choice.addEventListener("change", () => view.change("ripple", { planted: choice.value }));
  panel.addEventListener("keydown", (event) => moveWithin(panel, event, choice));
  window.addEventListener("resize", draw);
}
