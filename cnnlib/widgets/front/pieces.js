// cnnlib/data/handwriting/pieces.py. A piece here is its box, its `pixels` (as indices), and how
// many of those are `cut` by the picture's edge or lie on its `free` outline.

import { argmax, sum } from "./arithmetic.js";
import { boxAround, middle } from "./morphology.js";

/** Find the connected pieces of what is over `threshold`, in reading order. */
export function findPieces({ height, width, data }, threshold) {
  const [PAPER, WAITING, FOUND] = [0, 1, 2];
  const least = Math.fround(threshold);
  const marks = data.map((value) => (value > least ? WAITING : PAPER));
  const pieces = [];
  for (let seed = marks.indexOf(WAITING); seed >= 0; seed = marks.indexOf(WAITING, seed)) {
    const piece = { pixels: [seed], cut: 0, free: 0 };
    marks[seed] = FOUND;
    for (const at of piece.pixels) {
      const [row, column] = [Math.floor(at / width), at % width];
      let free = false;
      for (let i = Math.max(row - 1, 0); i < Math.min(row + 2, height); i++) {
        for (let j = Math.max(column - 1, 0); j < Math.min(column + 2, width); j++) {
          free ||= marks[i * width + j] === PAPER;
          if (marks[i * width + j] !== WAITING) continue;
          marks[i * width + j] = FOUND;
          piece.pixels.push(i * width + j);
        }
      }
      piece.free += free;
      piece.cut += (row === 0) + (row === height - 1) + (column === 0) + (column === width - 1);
    }
    pieces.push({ ...piece, ...boxAround(piece.pixels, width) });
  }
  return pieces;
}

export const cutShare = ({ cut, free }) => cut / Math.max(cut + free, 1);

export function mainPiece(ink, threshold) {
  const [pieces, central] = [findPieces(ink, threshold), middle(ink)];
  const boldness = ({ pixels }) => sum(pixels.map((i) => ink.data[i] ** 2 * central[i]));
  const wholeness = (piece) => Math.max(1 - cutShare(piece) / 0.4, 0.03) ** 2;
  return pieces[argmax(pieces.map((piece) => boldness(piece) * wholeness(piece)))];
}

/** Join some pieces into one. `width` is the picture's. */
export function joined(pieces, width) {
  const pixels = pieces.flatMap((piece) => piece.pixels);
  const [cut, free] = ["cut", "free"].map((kind) => sum(pieces.map((piece) => piece[kind])));
  return { pixels, cut, free, ...boxAround(pixels, width) };
}

/** How many rows and columns two pieces' boxes share. A gap counts as negative. */
export const overlap = (a, b) =>
  [0, 1].map((axis) => Math.min(a.high[axis], b.high[axis]) - Math.max(a.low[axis], b.low[axis]));

/** Join the main piece and those that belong with it, in a picture of this size. */
export function gather(pieces, main, { height, width }) {
  function joins(piece, whole) {
    const [size, cut] = [Math.max(whole.lengths[0], main.lengths[1]), cutShare(piece)];
    const [rows, columns] = overlap(piece, whole);
    const [gap, area] = [-Math.min(rows, columns, 0) / size, piece.pixels.length];
    const near = gap < 0.7 && area > main.pixels.length * (0.015 + 0.4 * gap);
    const stray = cut > (main.cut ? 0.3 : 0.1) || (cut > 0 && gap > 0.2);
    const peer = piece.lengths[0] > 0.4 * main.lengths[0] && area > 0.12 * main.pixels.length;
    const level = rows > 0.4 * size && piece.lengths[0] < 1.4 * size;
    const inView = !cut || (level && (cut < 0.15 || size > 0.8 * height));
    const belongs = (near && !stray) || (peer && inView && gap < (level ? 4 : 1.5));
    return belongs && Math.max(...piece.lengths) <= 2.5 * size;
  }
  let [others, whole] = [pieces.filter((piece) => piece !== main), main];
  while (true) {
    const { true: joining, false: rest = [] } = Object.groupBy(others, (it) => joins(it, whole));
    if (!joining) return whole;
    [others, whole] = [rest, joined([whole, ...joining], width)];
  }
}
