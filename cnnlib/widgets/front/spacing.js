// @ts-check
// cnnlib/data/handwriting/spacing.py, step for step: it parts the characters of a line.

import { argmax } from "./arithmetic.js";
import { mapped, strokeWidth } from "./morphology.js";
import { findPieces, joined, overlap } from "./pieces.js";

function stacked(a, b) {
  const [rows, columns] = overlap(a, b);
  const sides = (pick) => a.lengths.map((length, axis) => pick(length, b.lengths[axis]));
  const [[short, narrow], [tall, wide]] = [sides(Math.min), sides(Math.max)];
  if (rows < 0.3 * short) return columns > -0.2 * short;
  return columns > 0.4 * narrow && (rows < 0.7 * tall || columns > 0.6 * wide);
}

function isSign({ low, lengths: [height, width], pixels }, digits, pen) {
  const after = digits.filter((digit) => digit.low[1] > low[1]);
  if (!after.length) return false;
  const digit = after[argmax(after.map((each) => -each.low[1]))];
  const depth = (low[0] + height / 2 - digit.low[0]) / digit.lengths[0];
  const isDash = 0.3 < depth && depth < 0.8 && width > 2 * Math.max(height, pen);
  const isPoint = after.length < digits.length && depth > 0.55 && width < 3 * pen;
  return isDash || (isPoint && pixels.length > 0.5 * pen ** 2);
}

/** List a piece for each character in what is over `threshold`, from left to right. */
export function split(writing, threshold) {
  const join = (a, b) => joined([a, b], writing.width);
  const nearest = (others, to) => others[argmax(others.map((other) => overlap(other, to)[1]))];
  const pieces = findPieces(writing, threshold).sort((a, b) => b.pixels.length - a.pixels.length);
  const groups = [];
  for (let piece of pieces.map((each) => ({ ...each }))) {
    for (let below; (below = groups.filter((group) => stacked(group, piece))).length; ) {
      piece = join(piece, ...groups.splice(groups.indexOf(nearest(below, piece)), 1));
    }
    groups.push(piece);
  }

  const height = Math.max(...groups.map((group) => group.lengths[0]));
  const pen = strokeWidth(mapped(writing, (value) => value > Math.fround(threshold)));
  const digits = groups.filter((group) => group.lengths[0] > 0.65 * height);
  const found = [...digits];
  for (const group of groups.filter((each) => !digits.includes(each))) {
    const digit = nearest(digits, group);
    const gap = -overlap(digit, group)[1] / height;
    if (gap > -0.03 && isSign(group, digits, pen)) return [];
    if (gap > 0.12 && group.lengths[0] > 0.35 * height) found.push(group);
    else if (gap < 0.3) Object.assign(digit, join(digit, group));
  }
  const all = joined(pieces, writing.width);
  const whole = pieces.filter((piece) => piece.lengths[0] > 0.6 * all.lengths[0]);
  if (found.length > 1 && all.lengths[1] < all.lengths[0] && whole.length < 2) return [all];
  return found.sort((a, b) => a.low[1] + a.high[1] - b.low[1] - b.high[1]);
}
