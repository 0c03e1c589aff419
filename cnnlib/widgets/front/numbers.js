// @ts-check
// cnnlib/apps/numbers.py: what `predict` answers, given the writing that was found in a picture.

import { probabilitiesOf } from "./answer.js";
import { argmax } from "./arithmetic.js";
import { asInput, characters } from "./handwriting.js";
import { softmax } from "./layers.js";
import { runGently } from "./network.js";

/**
 * Return the inputs that were `seen`, and then a `label` and its `confidence`, or else a `refusal`.
 * The `probabilities` are those of the least certain character. A model with no `gate` is not one
 * of digits, and takes all of the writing as one character.
 */
export async function readNumber(writing, { layers, class_names: names, gate }) {
  const seen = gate ? characters(writing) : [asInput(writing)];
  let digits = 0;
  for (const input of gate ? seen : []) {
    if (softmax(await runGently(gate.layers, input.flat())).at(-1) <= gate.most_doubt) digits++;
  }
  if (gate && seen.length > gate.most_digits && digits > 0.7 * seen.length) {
    return { refusal: `${seen.length} digits: at most ${gate.most_digits} are read` };
  }
  if (!seen.length || seen.length > gate?.most_digits) return { refusal: "None of these" };

  const each = [];
  for (const input of seen) {
    each.push(probabilitiesOf(await runGently(layers, input.flat()), layers));
  }
  if (each.includes(null)) return { seen, refusal: "The network overflowed" };
  const best = each.map((probabilities) => Math.max(...probabilities));
  const reading = { seen, probabilities: each[best.indexOf(Math.min(...best))] };
  if (gate && digits < seen.length) return { ...reading, refusal: "None of these" };
  const label = each.map((probabilities) => names[argmax(probabilities)]).join("");
  return { ...reading, label, confidence: best.reduce((a, b) => a * b) };
}
