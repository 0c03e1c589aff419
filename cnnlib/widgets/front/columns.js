// From what is typed in a form to a network's inputs, as in cnnlib/data/tables.

import { clamp } from "./arithmetic.js";

const LARGEST = 1e100;

/** Read a number whose decimals follow `mark`, and whose thousands may follow `group`, or NaN. */
function reading(text, mark, group) {
  const whole = `(\\d*|[1-9]\\d{0,2}([${group} '’]\\d{3})+)`;
  const pattern = new RegExp(`^[-+]?(?=[${mark}]?\\d)${whole}([${mark}]\\d*)?(e[-+]?\\d+)?$`, "i");
  if (!pattern.test(text)) return NaN;
  return Number(text.replaceAll(group, "").replace(/[ '’]/g, "").replace(mark, "."));
}

/** List what some text may mean. 1,234 is settled by the `sizes` that the column has, if it can be. */
function meanings(text, [least, most]) {
  const bare = text.replace(/ ?[$€£¥] ?| ?%$/g, "").replace("−", "-");
  const divisor = text.endsWith("%") ? 100 : 1;
  const both = [reading(bare, ".", ",") / divisor, reading(bare, ",", ".") / divisor];
  const found = [...new Set(both)].filter((value) => !Number.isNaN(value));
  if (!text.includes(",")) return found.slice(0, 1);
  const likely = found.filter((value) => least <= Math.abs(value) && Math.abs(value) <= most);
  return likely.length === 1 ? likely : found;
}

function encodeNumber({ mean, spread, fill, reach, sizes }, entry) {
  const text = entry.normalize("NFKC").trim();
  const [value, other] = text ? meanings(text, sizes) : [fill];
  if (value === undefined) return { problem: "Not a number. Type one, or leave it blank." };
  if (other !== undefined) return { problem: `Is that ${value} or ${other}? Type it that way.` };
  if (Math.abs(value) > LARGEST) return { problem: "That number is too large." };
  return { value, blank: !text, inputs: [(clamp(value, ...reach) - mean) / spread] };
}

function encodeCategory({ categories, shares }, entry) {
  const known = categories.includes(entry);
  return { inputs: known ? categories.map((word) => Number(word === entry)) : shares };
}

/** Return a column's `inputs` and, for a number, its `value`; or else the entry's `problem`. */
export const encode = (column, entry) =>
  (column.categories ? encodeCategory : encodeNumber)(column, entry);
