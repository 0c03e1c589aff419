// @ts-check
// "None of these", as in cnnlib's Novelty.

import { unpack } from "./arithmetic.js";

const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
const times = (row, matrix) =>
  matrix[0].map((_, j) => row.reduce((sum, value, i) => sum + value * matrix[i][j], 0));

export const unpackNovelty = ({ threshold, ...arrays }) => ({
  threshold,
  ...Object.fromEntries(Object.entries(arrays).map(([name, array]) => [name, unpack(array)])),
});

function scores({ remembered, whitening, votes }, features) {
  const length = Math.hypot(...features) || 1;
  if (!whitening) return remembered.map((row) => dot(row, features) / length);
  const whitened = times(features, whitening);
  const distances = remembered.map((row) => Math.hypot(...row.map((x, i) => x - whitened[i])));
  if (!votes) return distances.map((distance) => -distance);
  const strengths = distances.map((distance) => Math.exp(-(distance ** 2)));
  return times(strengths, votes);
}

/** Say whether the `features` that a network's last layer takes are of none of its classes. */
export const refuses = (novelty, features) =>
  Math.max(...scores(novelty, Array.from(features))) < novelty.threshold;
