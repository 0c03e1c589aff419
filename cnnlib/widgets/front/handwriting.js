// cnnlib/data/handwriting.py, step for step. The reasons are given there, and tests hold the two
// together. A colour image is a list of channels, each an image as in marks.js.

import { argmax, clamp, dot, mean, range, sum, table } from "./arithmetic.js";
import {
  blur,
  boldest,
  boxAround,
  close,
  crop,
  findPieces,
  imageOf,
  longestSide,
  mapped,
  negative,
  peak,
  pixelAt,
  quantiles,
  resize,
  rim,
  spread,
  strokeWidth,
} from "./marks.js";
import { removeRules } from "./ruling.js";

export const LONGEST = 512;
const [FAINTEST, FRAME, BOX, PEN] = [0.06, 28, 20, 2];

function scaled(image, longest) {
  const scale = longest / longestSide(image);
  const side = (length) => Math.max(1, Math.floor(length * scale + 0.5));
  return resize(image, side(image.height), side(image.width));
}

function middle({ height, width }, power = 1) {
  const arch = (n) => range(n).map((i) => Math.sin((Math.PI * (i + 0.5)) / n) ** power);
  const [down, across] = [arch(height), arch(width)];
  return imageOf(height, width, (row, column) => down[row] * across[column]).data;
}

function grain(channels) {
  const all = Float32Array.from(channels.flatMap(({ data }) => Array.from(data)));
  const steps = all.subarray(1).map((value, i) => Math.abs(value - all[i]));
  return quantiles(steps, 0.5)[0];
}

function steepness(image, row, column) {
  const [top, bottom] = [Math.max(row - 1, 0), Math.min(row + 1, image.height - 1)];
  const [left, right] = [Math.max(column - 1, 0), Math.min(column + 1, image.width - 1)];
  const down = (pixelAt(image, bottom, column) - pixelAt(image, top, column)) / (bottom - top);
  const across = (pixelAt(image, row, right) - pixelAt(image, row, left)) / (right - left);
  return down ** 2 + across ** 2;
}

function survey(channels) {
  const longest = longestSide(channels[0]);
  const small = channels.map((each) => (longest > LONGEST / 2 ? scaled(each, LONGEST / 2) : each));
  const { height, width } = small[0];
  const central = middle(small[0]);
  const edges = imageOf(
    height,
    width,
    (i, j) => sum(small.map((each) => steepness(each, i, j))) * central[i * width + j],
  );
  const parts = [64, 32, 16, 8, 4];
  const radii = parts.map((part) => Math.ceil(Math.max(height, width) / part));
  const filled = (image, radius) => mapped(close(image, radius), (top, i) => top - image.data[i]);
  const [dark, light] = [small, small.map(negative)].map((side) =>
    radii.map((radius) => dot(boldest(side.map((each) => filled(each, radius))).data, edges.data)),
  );
  const grey = mapped(small[0], (_, i) => mean(small.map(({ data }) => data[i])));
  const odds = mean(grey.data) > quantiles(rim(grey), 0.5)[0] ? 1.5 : 1 / 1.5;
  const evidence = (found) => sum(found.map((amount, i) => amount / Math.sqrt(radii[i])));
  const isLight = odds * evidence(light) > evidence(dark);

  const found = isLight ? light : dark;
  const enough = parts.find((_, i) => found[i] >= 0.7 * found.at(-1));
  return [isLight, Math.ceil(longest * Math.min(2 / enough, 1 / 3)) + 1];
}

function findInk(channels) {
  let noise = grain(channels);
  if (noise > 0.01 && Math.min(channels[0].height, channels[0].width) >= 96) {
    [channels, noise] = [channels.map(blur), noise / 2];
  }
  const [isLight, radius] = survey(channels);
  if (isLight) channels = channels.map((each) => mapped(each, (value) => 1 - value));
  const papers = channels.map((each) => close(each, radius));
  const dimmest = Math.max(...papers.map(peak)) / 3 + 0.05;
  const lacking = ({ data }, channel) =>
    mapped(papers[channel], (paper, i) => (paper - data[i]) / Math.max(paper, dimmest));
  const ink = boldest(channels.map(lacking));
  const [bare, rough] = quantiles(ink.data, 0.25, 0.5);
  const floor = Math.min(rough + 2 * (rough - bare), 12 * noise + 0.02);
  return mapped(ink, (value) => Math.max(value - floor, 0));
}

const best = (pieces, score) => pieces[argmax(pieces.map(score))];

function mainPiece(ink, threshold) {
  const central = middle(ink);
  return best(
    findPieces(ink, threshold),
    ({ pixels, atEdge }) => sum(pixels.map((i) => ink.data[i] ** 2 * central[i])) / (atEdge ? 10 : 1),
  );
}

function gather(pieces, main) {
  const kept = new Set([main]);
  for (let before = 0; kept.size > before; ) {
    before = kept.size;
    const { low, high, size } = boxAround([...kept]);
    const area = sum([...kept].map(({ pixels }) => pixels.length));
    for (const piece of pieces) {
      const apart = (axis) => Math.max(piece.low[axis] - high[axis], low[axis] - piece.high[axis]);
      const gap = Math.max(apart(0), apart(1), 0) / size;
      const near = gap < 0.7 && piece.pixels.length > area * (0.015 + 0.4 * gap);
      const stray = piece.atEdge && (gap > 0.2 || boxAround([piece]).size > 1.5 * size);
      if (near && !stray) kept.add(piece);
    }
  }
  return [...kept];
}

/** Null stands for Python's BlankError. */
function isolate(ink) {
  const central = middle(ink, 0.25);
  const most = peak(mapped(ink, (value, i) => value * central[i]));
  if (most <= FAINTEST) return null;
  const { pixels } = mainPiece(ink, Math.max(most / 4, FAINTEST / 2));
  const [strength] = quantiles(
    pixels.map((i) => ink.data[i]),
    0.8,
  );

  const pieces = findPieces(ink, 0.3 * strength);
  const core = new Set(pixels.filter((i) => ink.data[i] >= strength));
  const main = best(pieces, (piece) => piece.pixels.filter((i) => core.has(i)).length);
  const kept = gather(pieces, main);
  if (strength <= FAINTEST || boxAround(kept).size < 6) return null;
  const digit = mapped(ink, () => 0);
  for (const piece of kept) for (const i of piece.pixels) digit.data[i] = 1;
  return crop(mapped(spread(digit, 1), (on, i) => on * Math.min(ink.data[i] / strength, 1)));
}

function thicken(digit) {
  const times = Math.ceil((4 * BOX) / longestSide(digit));
  const [width, size] = [times * strokeWidth(digit), times * longestSide(digit)];
  const radius = Math.floor((PEN * size - BOX * width) / (2 * (BOX - PEN)));
  if (radius < 1) return digit;
  const [grown, source] = [(n) => times * n + 2 * radius, (i) => Math.floor((i - radius) / times)];
  const pixel = (row, column) => pixelAt(digit, source(row), source(column));
  return spread(imageOf(grown(digit.height), grown(digit.width), pixel), radius);
}

function fitBox(digit) {
  const small = scaled(digit, BOX);
  const most = peak(small);
  return mapped(small, (value) => value / most);
}

function center(digit) {
  const { height, width, data } = digit;
  function margin(length, place) {
    const balance = data.reduce((total, mass, i) => total + mass * place(i), 0) / sum(data);
    return Math.floor(clamp(FRAME / 2 - balance + 0.5, 0, FRAME - length));
  }
  const top = margin(height, (i) => Math.floor(i / width));
  const left = margin(width, (i) => i % width);
  return table([FRAME, FRAME], (row, column) => pixelAt(digit, row - top, column - left));
}

/** Make the network's input, as a matrix, from an image of ink alone. Null if there is no mark. */
export function fromInk(ink) {
  const digit = isolate(ink);
  return digit && center(fitBox(thicken(digit)));
}

/** The same from a photo, of at most LONGEST pixels a side. */
export const fromPhoto = (channels) => fromInk(removeRules(findInk(channels)));
