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

/** Join the main piece and those that belong with it into one. `width` is the picture's. */
export function gather(pieces, main, width) {
  function joins(piece, { low, high, lengths, pixels }) {
    const size = Math.max(...lengths);
    const apart = (axis) => Math.max(piece.low[axis] - high[axis], low[axis] - piece.high[axis]);
    const gap = Math.max(apart(0), apart(1), 0) / size;
    const near = gap < 0.7 && piece.pixels.length > pixels.length * (0.015 + 0.4 * gap);
    const long = Math.max(...piece.lengths) > 2 * size;
    const stray = long || cutShare(piece) > (main.cut ? 0.3 : 0.1) || (piece.cut > 0 && gap > 0.2);
    return near && !stray;
  }
  let [kept, whole] = [new Set([main]), main];
  while (true) {
    const joining = pieces.filter((piece) => !kept.has(piece) && joins(piece, whole));
    if (!joining.length) return whole;
    kept = new Set([...kept, ...joining]);
    const pixels = [...kept].flatMap((piece) => piece.pixels);
    const [cut, free] = ["cut", "free"].map((kind) => sum([...kept].map((piece) => piece[kind])));
    whole = { pixels, cut, free, ...boxAround(pixels, width) };
  }
}
