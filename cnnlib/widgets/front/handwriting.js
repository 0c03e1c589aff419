// cnnlib/data/handwriting, step for step. The reasons are given there, and tests hold the two
// together. A colour image is a list of channels, each an image as in morphology.js. Null stands for
// BlankError.

import { argmax, clamp, dot, mean, sum, table } from "./arithmetic.js";
import {
  blur,
  boldest,
  boxAround,
  close,
  crop,
  imageOf,
  longestSide,
  mapped,
  marked,
  maskOf,
  median,
  middle,
  negative,
  peak,
  pixelAt,
  quantiles,
  resize,
  rim,
  spread,
  strokeWidth,
} from "./morphology.js";
import { cutShare, findPieces, gather, mainPiece } from "./pieces.js";
import { removeRules } from "./ruling.js";
import { removeDesk } from "./sheet.js";
import { split } from "./spacing.js";

export const LONGEST = 512;
const [FAINTEST, INKED, SMALLEST, FRAME, BOX, PEN] = [0.06, 0.3, 6, 28, 20, 2];

function scaled(image, longest) {
  const scale = longest / longestSide(image);
  const side = (length) => Math.max(1, Math.floor(length * scale + 0.5));
  return resize(image, side(image.height), side(image.width));
}

function grain(channels) {
  const all = Float32Array.from(channels.flatMap(({ data }) => Array.from(data)));
  const steps = all.subarray(1).map((value, i) => Math.abs(value - all[i]));
  return Math.min(2.2 * quantiles(steps, 0.25)[0], 0.08);
}

function steepness(image, row, column) {
  const [top, bottom] = [Math.max(row - 1, 0), Math.min(row + 1, image.height - 1)];
  const [left, right] = [Math.max(column - 1, 0), Math.min(column + 1, image.width - 1)];
  const down = (pixelAt(image, bottom, column) - pixelAt(image, top, column)) / (bottom - top);
  const across = (pixelAt(image, row, right) - pixelAt(image, row, left)) / (right - left);
  return down ** 2 + across ** 2;
}

function lightOdds([red, green, blue], thick) {
  const grey = mapped(red, (value, i) => (value + green.data[i] + blue.data[i]) / 3);
  const { height, width, data } = grey;
  const [top, left] = [Math.floor(height / 6), Math.floor(width / 6)];
  const inside = (row, column) => pixelAt(grey, top + row, left + column);
  const inner = imageOf(height - 2 * top, width - 2 * left, inside);
  const [darkest, usual, lightest] = quantiles(inner.data, 0, 0.5, 1);
  const corners = [0, width - 1, -width, -1].map((at) => data.at(at));
  const paper = thick ? median(corners) : (median(rim(grey)) + usual) / 2;
  const [lighter, darker] = [lightest - paper, paper - darkest].map((by) => Math.max(by, 0) + 0.03);
  return 0.6 * Math.sqrt(lighter / darker);
}

function survey(channels) {
  const longest = longestSide(channels[0]);
  const small = channels.map((each) => (longest > LONGEST / 2 ? scaled(each, LONGEST / 2) : each));
  const { height, width } = small[0];
  const central = middle(small[0]);
  const steepest = boldest(
    small.map((each) => imageOf(height, width, (row, column) => steepness(each, row, column))),
  );
  const edges = mapped(spread(steepest, 1), (value, i) => (value * central[i] ** 2) ** 2);
  const parts = [64, 32, 16, 8, 4];
  const radii = parts.map((part) => Math.ceil(Math.max(height, width) / part));
  const filled = (image, radius) => mapped(close(image, radius), (top, i) => top - image.data[i]);
  const [dark, light] = [small, small.map(negative)].map((side) =>
    radii.map((radius) => dot(boldest(side.map((each) => filled(each, radius))).data, edges.data)),
  );
  const thick = Math.max(dark[1], light[1]) < 0.5 * Math.max(dark.at(-1), light.at(-1));
  const evidence = (found) => sum(found.map((amount, i) => amount / radii[i]));
  const isLight = lightOdds(small, thick) * evidence(light) > evidence(dark);

  const found = isLight ? light : dark;
  const settled = (i) => found[i] >= 0.7 * (found[i + 1] ?? 0) && found[i] >= 0.15 * found.at(-1);
  const enough = parts.find((_, i) => settled(i));
  return [isLight, Math.max(6, Math.floor(longest * Math.min(2 / enough, 1 / 3)))];
}

function findInk(channels) {
  let noise = grain(channels);
  if (noise > 0.01 && Math.min(channels[0].height, channels[0].width) >= 96) {
    [channels, noise] = [channels.map(blur), noise / 2];
  }
  const [isLight, radius] = survey(channels);
  if (isLight) channels = channels.map((each) => mapped(each, (value) => 1 - value));
  const papers = channels.map((each) => close(each, radius));
  const light = (paper) => Math.max(paper, 0.25);
  const lacking = ({ data }, channel) =>
    mapped(papers[channel], (paper, i) => (paper - data[i]) / light(paper));
  const ink = boldest(channels.map(lacking));
  const [bare, rough] = quantiles(ink.data, 0.25, 0.5);
  const meanLight = mean(papers.map(({ data }) => mean(data.map(light))));
  const floor = Math.min(rough + 3 * (rough - bare), (7 * noise) / meanLight + 0.02);
  return peak(ink) < 1.8 * floor ? null : mapped(ink, (value) => Math.max(value - floor, 0));
}

/** Find the writing in an image of ink alone. */
export function isolate(ink) {
  const central = middle(ink, 0.25);
  const most = peak(mapped(ink, (value, i) => value * central[i]));
  if (most <= FAINTEST) return null;
  const { pixels } = mainPiece(ink, Math.max(most / 5, FAINTEST / 2));
  const [strength] = quantiles(
    pixels.map((i) => ink.data[i]),
    0.8,
  );

  const pieces = findPieces(ink, INKED * strength);
  const core = new Set(pixels.filter((i) => ink.data[i] >= strength));
  const main = argmax(pieces.map((piece) => piece.pixels.filter((i) => core.has(i)).length));
  const kept = gather(pieces, pieces[main], ink);
  if (strength <= FAINTEST || kept.lengths[0] < SMALLEST || cutShare(kept) > 0.35) return null;
  return within(
    mapped(ink, (value) => Math.min(value / strength, 1)),
    kept,
  );
}

const within = (image, { pixels }) =>
  mapped(spread(maskOf(image, pixels), 1), (on, i) => on * image.data[i]);

function isOnPaper(writing, channels) {
  const { low, high } = boxAround(marked(writing), writing.width);
  const near = spread(writing, 1);
  const bare = marked(
    imageOf(writing.height, writing.width, (row, column) => {
      const inBox = low[0] <= row && row < high[0] && low[1] <= column && column < high[1];
      return inBox && !pixelAt(near, row, column);
    }),
  );
  return !channels.some(({ data }) => {
    const share = (i) => (data[i] + 0.1) / sum(channels.map((each) => each.data[i] + 0.1));
    const [least, most] = quantiles(bare.map(share), 0.1, 0.9);
    return most - least >= 0.1;
  });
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

/** Find the writing in a photo, of at most LONGEST pixels a side. */
export function findWriting(channels) {
  if (Math.min(channels[0].height, channels[0].width) < SMALLEST) return null;
  const sheet = removeDesk(channels);
  const ink = findInk(sheet);
  const writing = ink && isolate(removeRules(ink));
  if (!writing || (sheet !== channels && rim(spread(writing, 3)).some(Boolean))) return null;
  return isOnPaper(writing, sheet) ? writing : null;
}

/** The same in a picture with an `opacity`, which draws white ink that would vanish over white. */
export function readWriting({ channels, opacity }) {
  const mayBeClear = opacity.data.some((share) => share < 1);
  return findWriting(channels) ?? (mayBeClear ? findWriting([opacity, opacity, opacity]) : null);
}

/** Make a network's input, as a matrix, of all that is in some writing. */
export const asInput = (writing) => center(fitBox(thicken(crop(writing))));

/** Make one of each character, from left to right. */
export const characters = (writing) =>
  split(writing, INKED).map((piece) => asInput(within(writing, piece)));
