// cnnlib/data/handwriting/ruling.py, step for step: it takes out the lines of ruled and squared
// paper.

import { range, sum } from "./arithmetic.js";
import {
  boldest,
  close,
  longestSide,
  mapped,
  negative,
  peak,
  spread,
  transposed,
} from "./morphology.js";
import { mainPiece } from "./pieces.js";

const SLOPES = range(81).map((i) => (i - 40) / 100);
const SAMPLES = 16;

/** List the best line through each row of the middle column: {start, rises, strength, whole}. */
function traceLines({ height, width, data }) {
  const columns = range(SAMPLES).map((i) => Math.floor((i * (width - 1)) / (SAMPLES - 1)));
  const tilts = SLOPES.map((slope) =>
    range(width).map((column) => Math.floor(slope * (column - (width >> 1)) + 0.501)),
  );
  const margin = Math.max(...tilts[0], ...tilts.at(-1)) + 1;
  const samples = new Float32Array(SAMPLES);
  return range(height + 2 * margin).map((i) => {
    let best = { start: i - margin, rises: tilts[0], score: 0, strength: 0, whole: false };
    for (const rises of tilts) {
      let [inside, weaker] = [0, 0];
      for (const column of columns) {
        const row = best.start + rises[column];
        if (row < 0 || row >= height) continue;
        if ((samples[inside++] = data[row * width + column]) <= best.score / 1.125) weaker++;
      }
      const third = Math.floor(inside / 3);
      if (inside < 6 || weaker > third) continue;
      const sorted = samples.subarray(0, inside).sort();
      const [strength, score] = [sorted[third], Math.fround(sorted[third] + sorted[0] / 8)];
      if (score <= best.score) continue;
      best = { ...best, rises, score, strength, whole: sorted[0] > strength / 3 };
    }
    return best;
  });
}

function findRules(ink, strong) {
  const lines = traceLines(ink);
  const bold = (line) => line.strength >= strong;
  const inView = ({ start, rises }) =>
    [rises[0], rises.at(-1)].every((rise) => start + rise >= 0 && start + rise < ink.height);
  const whole = (line) => bold(line) && line.whole && ink.height < 2.3 * ink.width;
  const seen = lines.filter((line) => bold(line) && inView(line));
  const apart = seen.filter((line, i) => i && line.start - seen[i - 1].start > 4);
  const many = apart.length >= 3 && seen.some(whole);
  function paint(chosen) {
    const painted = mapped(ink, () => 0);
    for (const { start, rises, strength } of lines.filter(chosen)) {
      rises.forEach((rise, column) => {
        const at = (start + rise) * ink.width + column;
        if (painted.data[at] < strength) painted.data[at] = strength;
      });
    }
    return painted;
  }
  const sure = (line) => line.strength > 0 && (!bold(line) || many);
  return [paint(sure), paint((line) => whole(line) && !sure(line))];
}

function rubOut(ink, rules, slack) {
  const explained = spread(rules, 1).data;
  const left = mapped(ink, (value, i) => (value > 1.3 * explained[i] ? value : 0));
  return mapped(close(left, 3 * slack + 1), (value, i) => Math.min(value, ink.data[i]));
}

export function removeRules(ink) {
  const { height, width } = ink;
  if (Math.min(height, width) < 48) return ink;
  const slack = 1 + Math.floor(longestSide(ink) / 300);
  const broad = close(negative(ink), 1 + Math.floor(longestSide(ink) / 60));
  const thin = mapped(ink, (value, i) => value + broad.data[i]);
  const [wide, strong] = [spread(thin, slack), 0.55 * peak(ink)];
  const [across, down] = [findRules(wide, strong), findRules(transposed(wide), strong)];
  const [sure, perhaps] = [0, 1].map((i) => boldest([across[i], transposed(down[i])]));

  const left = rubOut(ink, boldest([sure, perhaps]), slack);
  if (!peak(perhaps)) return left;
  const digit = peak(left) > strong / 2 && mainPiece(left, strong / 2);
  const rim = 2 * slack;
  const areStrokes =
    digit && digit.pixels.length > 0.05 * sum(ink.data.map((value) => value > strong))
      ? Math.min(...digit.low, height - digit.high[0], width - digit.high[1]) < rim
      : height > 1.8 * width || peak(boldest(across)) < strong / 4;
  return areStrokes ? rubOut(ink, sure, slack) : left;
}
