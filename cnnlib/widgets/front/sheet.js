// @ts-check
// cnnlib/data/handwriting/sheet.py, step for step: it leaves out the desk around a sheet of paper.

import { argmax, clamp, mean, range, sum } from "./arithmetic.js";
import {
  boldest,
  imageOf,
  longestSide,
  mapped,
  median,
  negative,
  pixelAt,
  quantiles,
  rim,
  spread,
} from "./morphology.js";
import { findPieces } from "./pieces.js";

/** List each row of a piece: [row, first column, last column]. */
function spansOf({ pixels, low, lengths }, width) {
  const spans = range(lengths[0]).map((i) => [low[0] + i, width, 0]);
  for (const at of pixels) {
    const span = spans[Math.floor(at / width) - low[0]];
    [span[1], span[2]] = [Math.min(span[1], at % width), Math.max(span[2], at % width)];
  }
  return spans;
}

function isOblong(spans, area) {
  const lengths = range(60).map((i) => {
    const [cos, sin] = [Math.cos((i * Math.PI) / 60), Math.sin((i * Math.PI) / 60)];
    const along = spans.flatMap(([row, ...ends]) => ends.map((end) => row * cos + end * sin));
    return 1 + Math.max(...along) - Math.min(...along);
  });
  const least = Math.min(...lengths.map((length, i) => length * lengths[(i + 30) % 60]));
  return area > Math.max(0.82 * least, Math.max(...lengths) ** 2 / 4.25);
}

/** Return the sheet's spans, or else null. */
function findSheet(channels) {
  const { height, width } = channels[0];
  const offsets = channels.map((each) => {
    const desk = median(rim(each));
    return mapped(each, (value) => value - desk);
  });
  const contrast = boldest(offsets.map((each) => mapped(each, Math.abs)));
  const [level] = quantiles(contrast.data, 0.95);
  if (Math.min(height, width) < 96 || level < 0.1) return null;
  const unlike = mapped(contrast, (value) => value > 0.4 * level);
  const margin = 1 + Math.floor(longestSide(contrast) / 100);
  const patches = findPieces(negative(spread(negative(spread(unlike, 2)), margin + 2)), 0);
  if (!patches.length) return null;
  const spans = spansOf(patches[argmax(patches.map(({ pixels }) => pixels.length))], width);
  const sheet = mapped(contrast, () => 0);
  for (const [row, a, b] of spans) sheet.data.fill(1, row * width + a, row * width + b + 1);

  const within = ({ data }, mask = sheet) => data.filter((_, i) => mask.data[i]);
  function ring(radius) {
    const inner = spread(sheet, radius).data;
    return within(
      contrast,
      mapped(spread(sheet, radius + 1), (on, i) => on - inner[i]),
    );
  }
  const isLight = sum(offsets.map((each) => sum(within(each)))) > 0;
  const mostCut = Number(isLight) * (pixelAt(sheet, height >> 1, width >> 1) ? 0.45 : 0.2);
  if (mean(sheet.data) < 0.04 || mean(rim(sheet)) > mostCut) return null;
  const sharp = median(ring(0)) - median(ring(2 * margin)) > 0.3 * level;
  return sharp && mean(within(unlike)) > 0.8 && isOblong(spans, sum(sheet.data)) ? spans : null;
}

export function removeDesk(channels) {
  const spans = findSheet(channels);
  if (!spans) return channels;
  const ends = spans.flatMap(([, ...both]) => both);
  const left = Math.min(...ends);
  return channels.map((each) =>
    imageOf(spans.length, Math.max(...ends) - left + 1, (i, column) =>
      pixelAt(each, spans[i][0], clamp(left + column, spans[i][1], spans[i][2])),
    ),
  );
}
