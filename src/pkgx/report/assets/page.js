// What every page needs: its pictures as downloads, and few stops for the Tab key.
(() => {
  for (const link of document.querySelectorAll("a[data-picture]")) {
    link.href = link.closest("figure, details").querySelector("img").src;
    link.hidden = false;
  }

  // A table is one stop, and the arrow keys move between its links.
  const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
  for (const table of document.querySelectorAll("table")) {
    const links = [...table.querySelectorAll("a[href]")];
    const stopAt = (link) => links.forEach((other) => { other.tabIndex = other === link ? 0 : -1; });
    stopAt(links[0]);
    table.addEventListener("focusin", ({ target }) => stopAt(target));
    table.addEventListener("keydown", (event) => {
      if (!STEPS[event.key] || event.altKey || event.metaKey || !links.includes(event.target)) return;
      const next = neighbour(links, event.target, ...STEPS[event.key]);
      if (!next) return;
      event.preventDefault();
      next.focus();
    });
  }

  function neighbour(links, link, down, right) {
    const at = links.indexOf(link);
    if (right) return links[at + right];
    const ahead = down > 0 ? links.slice(at + 1) : links.slice(0, at).reverse();
    const cell = link.closest("td, th");
    return ahead.find((other) => other.closest("td, th") !== cell && other.closest("td, th").cellIndex === cell.cellIndex);
  }

  // Escape goes to the menu, at the section that the reader is in.
  const menu = [...document.querySelectorAll("nav a")];
  document.addEventListener("keydown", (event) => {
    const isClearing = event.target.matches("input[type=search]") && event.target.value;
    if (event.key !== "Escape" || isClearing) return;
    const id = event.target.closest("section")?.id;
    (menu.find((link) => link.hash === `#${id}`) ?? menu[0])?.focus({ preventScroll: true });
  });
})();
