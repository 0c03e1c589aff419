// The little of cnnlib that a page with no kernel needs. A matrix is a list of rows.

export const range = (length) => new Array(length).fill().map((_, i) => i);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const mean = (values) => sum(values) / values.length;
export const argmax = (values) => values.indexOf(values.reduce((a, b) => Math.max(a, b)));
export const dot = (a, b) => a.reduce((total, value, i) => total + value * b[i], 0);

export const shape = (matrix) => [matrix.length, matrix[0].length];
export const table = ([rows, columns], entry) =>
  range(rows).map((row) => range(columns).map((column) => entry(row, column)));
export const transpose = (matrix) => matrix[0].map((_, column) => matrix.map((row) => row[column]));

/** The row and column of a place that is counted along the rows. */
export const unravel = (index, columns) => [Math.floor(index / columns), index % columns];

/** The size of the number that is furthest from zero, in lists nested to any depth. */
export const largest = (values) =>
  values.flat(Infinity).reduce((most, value) => Math.max(most, Math.abs(value)), 0);

/** Remember a function's last answer, for work that most redrawings need not repeat. */
export function remembered(work) {
  let key, answer;
  return (...settings) => {
    const wanted = JSON.stringify(settings);
    if (wanted !== key) [key, answer] = [wanted, work(...settings)];
    return answer;
  };
}

/** Fold numbers that lie end to end into nested lists of these lengths. */
export function nested(values, lengths) {
  const split = (list, length) =>
    range(list.length / length).map((i) => list.slice(i * length, (i + 1) * length));
  return lengths.slice(1).reduceRight(split, Array.from(values));
}

/** Read an array that Python has packed as {shape, type, base64}, with its numbers end to end. */
export function unpackFlat({ type, base64, white }) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  const read = {
    pixels: () => new Float64Array(bytes).map((byte) => byte / white),
    float16: () => new Float64Array(new Uint16Array(bytes.buffer)).map(fromHalf),
    float32: () => new Float64Array(new Float32Array(bytes.buffer)),
  };
  return read[type]();
}

export const unpack = (packed) => nested(unpackFlat(packed), packed.shape);

function fromHalf(bits) {
  const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  const size = exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14;
  return bits >> 15 ? -size : size;
}
