// The view lives in the address, as in #explorer?method=object&text=Paris. Controls and links only
// change the address, and the page is drawn from it, so reload, Back and a new tab all agree.
// Each step of the history also keeps where the keyboard's focus was.
const view = (() => {
  const GRAPH_KEYS = ["graph", "node", "type", "find", "zoom", "colour", "extent"];
  const owner = (key) => (GRAPH_KEYS.includes(key) ? "graph" : key === "planted" ? "ripple" : "explorer");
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

  // An element's place outlives it: the same address draws the same elements again.
  function placeOf(element) {
    const home = element.closest("[id]");
    return { id: home?.id, index: home && [...home.querySelectorAll("*")].indexOf(element) };
  }
  const elementAt = ({ id, index }) => byId(id)?.querySelectorAll("*")[index] ?? byId(id);
  const remember = (element = document.activeElement) => history.replaceState(placeOf(element), "");

  function focus(element) {
    const fold = element.closest("summary") ? null : element.closest("details");
    if (fold) fold.open = true;
    if (element.tabIndex < 0) element.tabIndex = -1; // a section or a round can then take it
    element.focus({ preventScroll: true });
  }

  // The other sections keep what they show.
  function go(id, wanted, from, edit) {
    const others = parse(location.hash).entries.filter(([key]) => owner(key) !== id);
    const address = href(id, [...wanted, ...others]).replace(/\?$/, "");
    const isSameStep = (edit && edit === lastEdit) || address === location.hash;
    remember(from);
    history[isSameStep ? "replaceState" : "pushState"](history.state, "", address);
    lastEdit = edit;
    draw();
  }

  function moveTo(element) {
    focus(element);
    remember();
  }

  // A browser scrolls only to a plain anchor, or back to where a visited address was left.
  function arrive() {
    const section = byId(parse(location.hash).id);
    lastEdit = undefined;
    draw();
    const left = history.state && elementAt(history.state);
    if (left) focus(left);
    if (history.state || !section) return;
    section.scrollIntoView();
    moveTo(section);
  }

  function follow(event) {
    const link = event.target.closest("a[href^='#']");
    const { id, isView, entries } = parse(link?.getAttribute("href") ?? "");
    const section = byId(id);
    if (!section || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    const isWithinGraph = id === "graph" && section.contains(link);
    go(id, isView ? entries : of(id), link);
    if (!isWithinGraph) section.scrollIntoView();
    moveTo(isView ? section.querySelector("[data-focus]") : section);
  }

  return {
    href: (id, wanted) => href(id, Object.entries(wanted)),
    change: (id, changes, edit) => go(id, new Map([...of(id), ...Object.entries(changes)]), undefined, edit),
    show: (id, draw) => sections.set(id, { draw }),
    moveTo,
    unknown: (key, value) =>
      html("p", { class: "gap" }, `The address asks for ${key} “${value}”, which matches nothing on this page.`),
    start() {
      window.addEventListener("popstate", arrive);
      window.addEventListener("load", arrive);
      window.addEventListener("beforeunload", () => remember());
      document.addEventListener("click", follow);
      draw();
    },
  };
})();
