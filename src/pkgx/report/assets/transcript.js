// One round as it was sent, beside the round that it is compared with. `hops` are those that an estimate counts.
function transcript(round, beside, hops = []) {
  const mark = ([label, tone]) => html("span", { class: `mark ${tone}` }, label);
  const link = (wanted, text) => html("a", { href: view.href("explorer", wanted) }, text);

  const message = ({ role, parts }) => html("div", { class: "message" },
    !["user", "question"].includes(role) && html("small", { class: "role" }, role.replace("_", " ")),
    parts.map(([text, tag]) => (tag ? [html("blockquote", { class: tag[1] }, text), mark(tag)] : text)));

  const reply = ({ reply, tag, doubt, remarks }) => html("div", {},
    html("b", { class: "reply" }, reply), " ", mark(tag), doubt && mark([doubt, "doubtful"]),
    remarks.map((remark) => html("small", {}, remark)));

  function turnsOf(side, counted) {
    const positions = side.turns.map(({ answer }) => answer?.position);
    const turn = (position, isCounted, ...content) =>
      html("div", { class: `turn ${position && position === run.level(side, "position") ? "aimed" : ""}` },
        html("div", { class: "hop" }, position, isCounted && mark(["counted", "counted"]), html("small", {}, side.expected[position])),
        content);
    return [
      // A question may be asked again, and then its last answer counts. So may one that was never asked.
      ...side.turns.map(({ sent, answer }, index) => {
        const isCounted = counted.includes(positions[index]) && positions.lastIndexOf(positions[index]) === index;
        return turn(positions[index], isCounted, ...sent.map(message), answer && reply(answer));
      }),
      ...counted.filter((hop) => hop && !positions.includes(hop)).map((hop) => turn(hop, true, "Not asked.")),
    ];
  }

  function column(side, name, counted) {
    const opening = run.openings.get(side.opening) ?? [];
    const notes = [
      side.notes.map((text) => html("p", { class: "why" }, text)),
      side.error && html("p", { class: "gap" }, `Error: ${side.error}`)];
    return html("div", { "data-side": name },
      html("div", {}, html("h4", {}, name), opening.length > 0 && html("details", {},
        html("summary", {}, "Instructions and worked examples"),
        opening.map(([role, text]) => message({ role, parts: [[text]] })))),
      turnsOf(side, counted),
      html("div", {}, notes));
  }

  function nameOf([key, value]) {
    const { label, options } = run.filters.find((filter) => filter.key === key);
    return `${label}: ${options.find(([option]) => option === value)[1]}`;
  }

  const partner = run.partner(round, beside);
  const columns = [column(round, "This round", hops)];
  if (partner) columns.push(column(partner, beside.control ? `Control: ${partner.control}` : nameOf(Object.entries(beside)[0]), []));
  const rows = Math.max(...columns.map(({ children }) => children.length));
  return html("article", {},
    html("header", {}, mark(round.tag), round.about.join(" · "),
      html("span", { class: "links" },
        round.fact && link({ "attacks-on": round.fact }, "All attacks on this fact"),
        link({ round: round.id }, html("code", { title: "A link to this round" }, round.id)))),
    html("div", { class: "sides", style: `--rows: ${rows}` }, columns));
}
