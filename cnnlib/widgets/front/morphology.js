// cnnlib/data/morphology.py, and the NumPy that it rests on, for one channel at a time.
// An image is {height, width, data}, with its pixels row by row in a Float32Array.

import { clamp, range } from "./arithmetic.js";

/** Make an image from `pixel(row, column)`. */
export function imageOf(height, width, pixel) {
  const data = new Float32Array(height * width);
  for (let row = 0, at = 0; row < height; row++) {
    for (let column = 0; column < width; column++) data[at++] = pixel(row, column);
  }
  return { height, width, data };
}

/** Make an image of the same size, from `change(value, index)`. */
export const mapped = (image, change) => ({ ...image, data: image.data.map(change) });

/** A pixel, which is 0 past the edge. */
export const pixelAt = ({ height, width, data }, row, column) =>
  row < 0 || row >= height || column < 0 || column >= width ? 0 : data[row * width + column];

export const transposed = ({ height, width, data }) =>
  imageOf(width, height, (row, column) => data[column * width + row]);
export const longestSide = ({ height, width }) => Math.max(height, width);
export const peak = ({ data }) => data.reduce((most, value) => Math.max(most, value));
export const negative = (image) => mapped(image, (value) => -value);

/** The largest of some images, pixel by pixel. */
export const boldest = (images) =>
  images.reduce((a, b) => mapped(a, (value, i) => Math.max(value, b.data[i])));

/** The pixels at the four edges. */
export const rim = ({ height, width, data }) => [
  ...range(width).flatMap((column) => [data[column], data[(height - 1) * width + column]]),
  ...range(height).flatMap((row) => [data[row * width], data[(row + 1) * width - 1]]),
];

export function quantiles(values, ...shares) {
  const sorted = Float32Array.from(values).sort();
  return shares.map((share) => {
    const place = share * (sorted.length - 1);
    const [below, above] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
    return below + (above - below) * (place % 1);
  });
}

export const median = (values) => quantiles(values, 0.5)[0];

/** Dilate: give each pixel the largest value within `radius` rows and columns of it. */
export function spread({ height, width, data }, radius) {
  let [now, before] = [data.slice(), data.slice()];
  for (let reach = 0, step; reach < radius; reach += step) {
    step = Math.min(reach + 1, radius - reach);
    // Along each row, and then down the columns, as if the image were one long row.
    for (const [length, by] of [
      [width, step],
      [data.length, step * width],
    ]) {
      [now, before] = [before, now];
      for (let first = 0; first < data.length; first += length) {
        for (let i = first, end = first + length; i < end; i++) {
          let most = before[i];
          if (i - by >= first && before[i - by] > most) most = before[i - by];
          if (i + by < end && before[i + by] > most) most = before[i + by];
          now[i] = most;
        }
      }
    }
  }
  return { height, width, data: now };
}

export const close = (image, radius) => negative(spread(negative(spread(image, radius)), radius));

export function blur(image) {
  const { height, width } = image;
  return imageOf(height, width, (row, column) => {
    let total = 0;
    for (let i = row - 1; i <= row + 1; i++) {
      for (let j = column - 1; j <= column + 1; j++) {
        total += pixelAt(image, clamp(i, 0, height - 1), clamp(j, 0, width - 1));
      }
    }
    return total / 9;
  });
}

/** Make each new pixel the mean of the area that it covers. */
export function resize(image, height, width) {
  // This gives the image so many rows, and transposes it.
  function turned(old, rows) {
    const length = old.height / rows;
    return imageOf(old.width, rows, (column, row) => {
      const [from, to] = [row * length, (row + 1) * length];
      let total = 0;
      for (let i = Math.floor(from); i < to; i++) {
        total += pixelAt(old, i, column) * (Math.min(to, i + 1) - Math.max(from, i));
      }
      return total / length;
    });
  }
  return turned(turned(image, height), width);
}

/** Weigh each pixel by how central it is, and list the weights. */
export function middle({ height, width }, power = 1) {
  const arch = (n) => range(n).map((i) => Math.sin((Math.PI * (i + 0.5)) / n) ** power);
  const [down, across] = [arch(height), arch(width)];
  return imageOf(height, width, (row, column) => down[row] * across[column]).data;
}

/** The box around some pixels' indices: from `low` up to `high`, each as [row, column]. */
export function boxAround(pixels, width) {
  const [low, high] = [
    [Infinity, Infinity],
    [0, 0],
  ];
  for (const at of pixels) {
    const [row, column] = [Math.floor(at / width), at % width];
    ((low[0] = Math.min(low[0], row)), (high[0] = Math.max(high[0], row + 1)));
    ((low[1] = Math.min(low[1], column)), (high[1] = Math.max(high[1], column + 1)));
  }
  return { low, high, lengths: [high[0] - low[0], high[1] - low[1]] };
}

/** The indices of the pixels that are not 0. */
export function marked({ data }) {
  const found = [];
  data.forEach((value, at) => value && found.push(at));
  return found;
}

/** Make an image of the same size, that is 1 at these indices. */
export function maskOf({ height, width }, pixels) {
  const data = new Float32Array(height * width);
  for (const at of pixels) data[at] = 1;
  return { height, width, data };
}

export function crop(image) {
  const { low, lengths } = boxAround(marked(image), image.width);
  return imageOf(...lengths, (row, column) => pixelAt(image, low[0] + row, low[1] + column));
}

export function strokeWidth(ink) {
  let [area, outline] = [0, 0];
  for (let row = -1; row < ink.height; row++) {
    for (let column = -1; column < ink.width; column++) {
      const here = pixelAt(ink, row, column);
      const down = pixelAt(ink, row + 1, column) - here;
      const across = pixelAt(ink, row, column + 1) - here;
      area += here;
      outline += Math.sqrt(down * down + across * across);
    }
  }
  return (2 * area) / outline;
}
