"use strict";

const byId = (id) => document.getElementById(id);
const readData = (id) => JSON.parse(byId(id).textContent);
const percent = (fraction) => `${(100 * fraction).toFixed(1)}%`;
const grouped = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

// Every string becomes a text node, so no name or reply is ever parsed as markup.
function filled(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(key, value);
    else node.setAttribute(key, value);
  }
  node.append(...children.flat(2).filter(Boolean));
  return node;
}

const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);

// A search ignores case and accents. It needs every word, and "a quoted phrase" as it stands.
const search = (() => {
  const PLAIN = { ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", "’": "'", "“": '"', "”": '"' };
  const fold = (text) =>
    text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "").replace(/[^ -~]/g, (letter) => PLAIN[letter] ?? letter);
  function testFor(query) {
    const terms = [...fold(query).matchAll(/"([^"]+)"|[^\s"]+/g)].map(([word, phrase]) => phrase ?? word);
    return (folded) => terms.every((term) => folded.includes(term));
  }
  return { fold, testFor };
})();
