"""Following a page's links, and reading what its transcripts then show."""

# A loop inside the page, since there are thousands of links.
_FOLLOW = """() => {
    const text = (id) => document.getElementById(id).textContent;
    const number = (text, pattern) => Number(text.match(pattern)?.[1].replaceAll(",", ""));
    const links = [...document.querySelectorAll("main a[href*='?estimate=']")];
    const n = (link) => link.querySelector("i")?.textContent ?? link.closest("[data-n]").dataset.n;
    const shown = (link) => number(n(link), /([\\d,]+)/);
    const pairs = new Map(links.map((link) => [`${link.hash} ${shown(link)}`, link]));
    for (const part of document.querySelectorAll("main > *")) part.hidden = true; // spares a layout
    return [...pairs.values()].map((link) => {
        link.click();
        const [cited, matches] = [text("cited"), text("matches")];
        return {
            href: link.hash,
            n: shown(link),
            unit: cited.match(/It counts [\\d,]+ (\\w+?)s?\\b/)[1],
            says: number(cited, /It counts ([\\d,]+)/),
            in_rounds: number(cited, /It counts [^.]*?([\\d,]+) rounds?\\./),
            sampled: number(cited, /sample holds [^.]*?([\\d,]+) rounds?\\./),
            is_sampled: cited.includes("sample holds"),
            rounds: number(matches, /^([\\d,]+)/),
            marked: number(matches, /They hold ([\\d,]+)/),
        };
    });
}"""


def follow_every_estimate(page):
    """What each link says and finds. It must agree with the n that stands beside the link."""
    found = page.evaluate(_FOLLOW)
    for one in found:
        assert one["says"] == one["n"], one
        assert one["rounds"] == one["sampled" if one["is_sampled"] else "in_rounds"], one
        if not one["is_sampled"] and one["unit"] not in ("fact", "chain"):
            assert one["rounds" if one["unit"] == "round" else "marked"] == one["n"], one
    return found


def unlinked_estimates(page):
    """The ids of the exhibits that have any."""
    return page.evaluate(
        """() => [...new Set([...document.querySelectorAll("td.ours, td.small, .number")]
            .filter((one) => !one.querySelector("a")).map((one) => one.closest("[id]").id))]"""
    )


def go(page, address):
    """As if it were typed into the address bar."""
    page.evaluate("(address) => { location.hash = address; }", address)


def matches(page):
    return int(page.inner_text("#matches").split()[0].replace(",", ""))


def shown_ids(page):
    return page.locator("article code").all_inner_texts()
