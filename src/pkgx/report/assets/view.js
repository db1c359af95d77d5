// The view lives in the address, as in #explorer?method=object&text=Paris. Controls and links only
// change the address, and the page is drawn from it, so reload, Back and a new tab all agree.
const view = (() => {
  const GRAPH_KEYS = ["graph", "node", "type", "find", "zoom", "colour"];
  const owner = (key) => (GRAPH_KEYS.includes(key) ? "graph" : "explorer");
  const sections = new Map(); // by id: how to draw it, and what it last showed
  let lastEdit; // a word that is typed makes one step in the history, and not one for each letter

  function parse(hash) {
    const [, id, query] = hash.match(/^#?([^?]*)(?:\?(.*))?$/s);
    return { id, isView: query !== undefined, entries: [...new URLSearchParams(query ?? "")] };
  }

  const href = (id, wanted) =>
    `#${id}?${new URLSearchParams([...wanted].filter(([, value]) => value))}`;
  const of = (id) => new Map(parse(location.hash).entries.filter(([key, value]) => value && owner(key) === id));

  function draw() {
    for (const [id, section] of sections) {
      const wanted = of(id);
      if (section.shown === href(id, wanted)) continue;
      section.shown = href(id, wanted);
      section.draw(wanted);
    }
  }

  // The other section keeps what it shows.
  function go(id, wanted, edit) {
    const others = parse(location.hash).entries.filter(([key]) => owner(key) !== id);
    const address = href(id, [...wanted, ...others]);
    const isSameStep = (edit && edit === lastEdit) || address === location.hash;
    history[isSameStep ? "replaceState" : "pushState"]("visited", "", address);
    lastEdit = edit;
    draw();
  }

  function reveal(id, scrolls = true) {
    if (scrolls) byId(id).scrollIntoView();
    byId(id).querySelector("[data-focus]")?.focus({ preventScroll: true });
  }

  // A browser scrolls only to a plain anchor, or back to where a visited address was left.
  function arrive() {
    const { id, isView } = parse(location.hash);
    lastEdit = undefined;
    draw();
    if (!isView || history.state || !byId(id)) return;
    history.replaceState("visited", "");
    reveal(id);
  }

  function follow(event) {
    const link = event.target.closest("a[href^='#']");
    const { id, isView, entries } = parse(link?.getAttribute("href") ?? "");
    if (!isView || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    const isWithinGraph = id === "graph" && byId(id).contains(link);
    go(id, entries);
    reveal(id, !isWithinGraph);
  }

  return {
    href: (id, wanted) => href(id, Object.entries(wanted)),
    change: (id, changes, edit) => go(id, new Map([...of(id), ...Object.entries(changes)]), edit),
    show: (id, draw) => sections.set(id, { draw }),
    unknown: (key, value) =>
      html("p", { class: "gap" }, `The address asks for ${key} “${value}”, which matches nothing on this page.`),
    start() {
      window.addEventListener("popstate", arrive);
      document.addEventListener("click", follow);
      arrive();
    },
  };
})();
