// A classifier's answer, as the applications show it.

import { argmax, range } from "./arithmetic.js";
import { h } from "./dom.js";
import { softmax } from "./layers.js";
import { bar, count, note, percent } from "./text.js";

const MOST_LISTED = 12;

const endsInSoftmax = (last) =>
  last.kind === "Sequential" ? endsInSoftmax(last.branches[0].at(-1)) : last.kind === "softmax";

/** Turn a network's outputs into probabilities, unless its last layer has. Null if they overflowed. */
export function probabilitiesOf(outputs, layers) {
  const probabilities = Array.from(endsInSoftmax(layers.at(-1)) ? outputs : softmax(outputs));
  return probabilities.every(Number.isFinite) ? probabilities : null;
}

/** The likeliest class and its probability or, while there is none, the words `instead`. */
export function verdict(names, probabilities, instead) {
  const best = probabilities && argmax(probabilities);
  const short = names.every((name) => name.length < 3);
  return h(
    "p.verdict",
    { role: "status", "data-name": "verdict", class: short && "short" },
    probabilities
      ? [
          h("b.output", { "data-name": "answer" }, names[best]),
          " ",
          h("span", {}, percent(probabilities[best])),
        ]
      : h("span", {}, instead),
  );
}

/** A bar for each class, in order. Of many classes, the likeliest are shown, likeliest first. */
export function bars(names, probabilities) {
  const listed = range(names.length);
  if (probabilities && names.length > MOST_LISTED) {
    listed.sort((a, b) => probabilities[b] - probabilities[a]);
  }
  const best = probabilities && argmax(probabilities);
  const rows = listed
    .slice(0, MOST_LISTED)
    .map((i) =>
      h(
        "div",
        { role: "listitem", class: i === best && "best" },
        h("span", {}, names[i]),
        bar(probabilities?.[i] ?? 0, "output"),
        h("span", {}, probabilities ? percent(probabilities[i]) : "–"),
      ),
    );
  const rest = names.length - rows.length;
  return [
    h("div.bars", { role: "list", "aria-label": "probabilities", "data-name": "bars" }, rows),
    rest > 0 && note(`and ${count(rest, "other")}`),
  ];
}
