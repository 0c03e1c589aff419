// From what is typed in a form to a network's inputs, as in cnnlib/data/tables.

import { clamp } from "./arithmetic.js";

const LARGEST = 1e100;
const WORDLESS =
  /^(|\?|#(n\/a|(div\/0|value|ref|num|null)!|name\?)|n\/?a|n\.a\.|<na>|nan|null|\\n)$/;
const NUMBERLESS = /^(none|unknown|missing|--?|[–—.])$/;

const simplified = (text) => text.normalize("NFKC").toLowerCase().trim().replace(/\s+/g, " ");

/** Read a number whose decimals follow `mark`, and whose thousands may follow `group`, or NaN. */
function reading(text, mark, group) {
  const whole = `(\\d*|[1-9]\\d{0,2}([${group} '’]\\d{3})+)`;
  const pattern = new RegExp(`^[-+]?(?=[${mark}]?\\d)${whole}([${mark}]\\d*)?(e[-+]?\\d+)?$`, "i");
  if (!pattern.test(text)) return NaN;
  return Number(text.replaceAll(group, "").replace(/[ '’]/g, "").replace(mark, "."));
}

/** Read a text as if decimals followed a point, and as if a comma. */
function readings(entry) {
  const text = /[¹²³⁰⁴-⁹]/.test(entry) ? "" : simplified(entry);
  const bare = text.replace(/ ?[$€£¥] ?| ?%$/g, "").replaceAll("−", "-");
  const divisor = text.endsWith("%") ? 100 : 1;
  return [reading(bare, ".", ",") / divisor, reading(bare, ",", ".") / divisor];
}

/** List what an entry may mean. 1.300 and 14% are settled by the column's sizes, if they can be. */
function meanings(entry, [least, most]) {
  const fits = (value) => least <= Math.abs(value) && Math.abs(value) <= most;
  const percent = /[%％]/.test(entry);
  let found = [...new Set(readings(entry))].filter((value) => !Number.isNaN(value));
  if (!percent && found.filter(fits).length === 1) return found.filter(fits);
  if (!entry.includes(",")) found = found.slice(0, 1);
  const asWritten = (value) => percent && fits(value * 100) && (most >= 30 || !fits(value));
  return found.map((value) => (asWritten(value) ? value * 100 : value));
}

const rounded = (value) => Number(value.toPrecision(12));

function encodeNumber({ mean, spread, fill, reach, sizes }, entry) {
  const blank = WORDLESS.test(simplified(entry)) || NUMBERLESS.test(simplified(entry));
  const [value, other] = blank ? [fill] : meanings(entry, sizes);
  if (value === undefined) return { problem: "Not a number. Type one, or leave it blank." };
  if (other !== undefined) {
    return { problem: `Is that ${rounded(value)} or ${rounded(other)}? Type it that way.` };
  }
  if (Math.abs(value) > LARGEST) return { problem: "That number is too large." };
  return { value: rounded(value), blank, inputs: [(clamp(value, ...reach) - mean) / spread] };
}

/** Python's `HashedColumn.key`. Going through capitals folds case as it does: ß is ss. */
function hash(entry) {
  const [value] = readings(entry).filter((each) => Math.abs(each) < 1e15);
  const text = simplified(entry);
  const folded = [...text].map((c) => (c === "ı" ? c : c.toUpperCase().toLowerCase())).join("");
  const word = WORDLESS.test(text) ? "" : folded.normalize("NFC").replace(/\.$/, "");
  const bytes = new TextEncoder().encode(value ?? word);
  return `#${bytes.reduce((sum, byte) => (sum * 256 + byte) % 4093, 0)}`;
}

function encodeCategory({ categories, shares, hashed }, entry) {
  const at = categories.lastIndexOf(hashed ? hash(entry) : entry);
  return { known: at >= 0, inputs: at < 0 ? shares : categories.map((_, i) => Number(i === at)) };
}

/** Return a column's `inputs` and, for a number, its `value`; or else the entry's `problem`. */
export const encode = (column, entry) =>
  (column.categories ? encodeCategory : encodeNumber)(column, entry);
