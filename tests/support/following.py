"""Following a page's links, and reading what its transcripts then show."""

# There are thousands of links. Each one's rounds are unpacked, and one of each kind is clicked.
_FOLLOW = """() => {
    const text = (id) => document.getElementById(id).textContent;
    const number = (text, pattern) => Number(text.match(pattern)?.[1].replaceAll(",", ""));
    const n = (link) => link.querySelector("i")?.textContent ?? link.closest("[data-n]").dataset.n;
    const links = [...document.querySelectorAll("main a[href*='?estimate=']")];
    for (const part of document.querySelectorAll("main > *")) part.hidden = true; // spares a layout
    const clicked = new Set();
    const found = links.map((link) => {
        const name = new URLSearchParams(link.hash.split("?")[1]).get("estimate");
        const { unit, part, ...estimate } = run.estimates.get(name);
        const marks = run.countedBy(estimate);
        const found = {
            href: link.hash, n: number(n(link), /([\\d,]+)/), unit, part, says: estimate.n,
            in_rounds: estimate.rounds, rounds: marks.size, is_sampled: run.isSample,
            marked: [...marks.values()].flat().length,
        };
        const kind = [name.split("-")[0], unit, part === null, marks.size < estimate.rounds].join();
        if (clicked.has(kind)) return found;
        clicked.add(kind);
        link.click();
        const [cited, matches] = [text("cited"), text("matches")];
        found.box = {
            says: number(cited, /It counts ([\\d,]+)/),
            in_rounds: number(cited, /It counts.*?([\\d,]+) rounds?\\./),
            rounds: number(matches, /^([\\d,]+)/),
        };
        return found;
    });
    for (const part of document.querySelectorAll("main > *")) part.hidden = false;
    return found;
}"""


def follow_every_estimate(page):
    """What each link says and finds. It must agree with the n that stands beside the link."""
    links = page.evaluate(_FOLLOW)
    for link in links:
        assert link["says"] == link["n"], link
        assert link.get("box", {}).items() <= link.items(), link
        if link["is_sampled"]:
            assert link["rounds"] <= link["in_rounds"], link
            continue
        assert link["rounds"] == link["in_rounds"], link
        if link["unit"] == "round":
            assert link["rounds"] == link["n"], link
        elif link["unit"] != "fact":
            assert link["marked"] == (link["part"] or link["n"]), link
    return links


def unlinked_estimates(page):
    """The ids of the exhibits that have any. A share of 0 has no rounds to lead to."""
    return page.evaluate(
        """() => {
            const isEmptyShare = (cell) => Number.parseFloat(cell.textContent) === 0
                && cell.closest("table")?.querySelector("a[href*='=share-']");
            const unlinked = [...document.querySelectorAll("td.ours, td.small, .number")]
                .filter((cell) => !cell.querySelector("a") && !isEmptyShare(cell));
            return [...new Set(unlinked.map((cell) => cell.closest("[id]").id))];
        }"""
    )


def go(page, address):
    """As if it were typed into the address bar."""
    page.evaluate("(address) => { location.hash = address; }", address)


def matches(page):
    return int(page.inner_text("#matches").split()[0].replace(",", ""))


def shown_ids(page):
    return page.locator("article code").all_inner_texts()
