// A trained network, as `describe_layers` writes it, run on one example in inference mode.
// Its numbers lie end to end in a Float64Array, channel by channel and row by row.

import { mean, nested, range, unpackFlat } from "./arithmetic.js";
import { ACTIVATIONS, softmax } from "./layers.js";
import { POOLS, places } from "./sliding.js";

/**
 * The bias plus the dot product, for each row of `weights` with each row of `patches`.
 * Nearly all of the time goes here. Sums are made in tiles of 4 by 2, so that each number that is
 * fetched serves several. A tile that would overhang repeats the last row.
 */
function weightedSums(weights, biases, patches, length) {
  const [rows, count] = [biases.length, patches.length / length];
  const sums = new Float64Array(rows * count);
  for (let p0 = 0; p0 < count; p0 += 2) {
    const p1 = Math.min(p0 + 1, count - 1);
    for (let r0 = 0; r0 < rows; r0 += 4) {
      const r1 = Math.min(r0 + 1, rows - 1);
      const r2 = Math.min(r0 + 2, rows - 1);
      const r3 = Math.min(r0 + 3, rows - 1);
      let [a0, a1, a2, a3] = [biases[r0], biases[r1], biases[r2], biases[r3]];
      let [b0, b1, b2, b3] = [a0, a1, a2, a3];
      const [i0, i1, i2, i3] = [r0 * length, r1 * length, r2 * length, r3 * length];
      const [j0, j1] = [p0 * length, p1 * length];
      for (let k = 0; k < length; k++) {
        const x = patches[j0 + k];
        const y = patches[j1 + k];
        const w0 = weights[i0 + k];
        const w1 = weights[i1 + k];
        const w2 = weights[i2 + k];
        const w3 = weights[i3 + k];
        ((a0 += w0 * x), (a1 += w1 * x), (a2 += w2 * x), (a3 += w3 * x));
        ((b0 += w0 * y), (b1 += w1 * y), (b2 += w2 * y), (b3 += w3 * y));
      }
      ((sums[r0 * count + p0] = a0), (sums[r0 * count + p1] = b0));
      ((sums[r1 * count + p0] = a1), (sums[r1 * count + p1] = b1));
      ((sums[r2 * count + p0] = a2), (sums[r2 * count + p1] = b2));
      ((sums[r3 * count + p0] = a3), (sums[r3 * count + p1] = b3));
    }
  }
  return sums;
}

/** im2col, with a patch in each row, and `fill` for the padding. */
function patchesOf(values, [channels, height, width], window, fill = 0) {
  const { size, stride, padding } = window;
  const [rows, columns] = places([height, width], window);
  const patches = new Float64Array(rows * columns * channels * size[0] * size[1]).fill(fill);
  let at = 0;
  for (let place = 0; place < rows * columns; place++) {
    const top = Math.floor(place / columns) * stride[0] - padding[0];
    const left = (place % columns) * stride[1] - padding[1];
    for (let channel = 0; channel < channels; channel++) {
      for (let y = top; y < top + size[0]; y++) {
        for (let x = left; x < left + size[1]; x++, at++) {
          if (y < 0 || y >= height || x < 0 || x >= width) continue;
          patches[at] = values[(channel * height + y) * width + x];
        }
      }
    }
  }
  return patches;
}

/** Make a layer's outputs from `output(channel, index)`. In a list, each neuron is a channel. */
function byChannel({ shape: [channels, height = 1, width = 1] }, output) {
  const area = height * width;
  const outputs = new Float64Array(channels * area);
  for (let channel = 0, at = 0; channel < channels; channel++) {
    for (let place = 0; place < area; place++, at++) outputs[at] = output(channel, at);
  }
  return outputs;
}

const KINDS = {
  convolution: (values, { weight, bias, input, window }) =>
    weightedSums(weight, bias, patchesOf(values, input, window), weight.length / bias.length),
  dense: (values, { weight, bias }) => weightedSums(weight, bias, values, values.length),
  pool(values, { name, input, window, shape }) {
    const patches = patchesOf(values, input, window, POOLS[name].fill);
    const [area, cells] = [shape[1] * shape[2], window.size[0] * window.size[1]];
    return byChannel({ shape }, (channel, at) => {
      const first = ((at % area) * shape[0] + channel) * cells;
      let kept = patches[first];
      for (let i = first + 1; i < first + cells; i++) {
        kept = name === "max" ? Math.max(kept, patches[i]) : kept + patches[i];
      }
      return name === "average" ? kept / cells : kept;
    });
  },
  GlobalAvgPool2D: (values, { shape }) =>
    Float64Array.from(nested(values, [shape[0], values.length / shape[0]]), mean),
  Flatten: (values) => values,
  scale: (values, layer) =>
    byChannel(layer, (channel, at) => layer.weight[channel] * values[at] + layer.bias[channel]),
  activation(values, layer) {
    const functions = layer.functions.map(([name, ...constants]) => {
      const { apply } = ACTIVATIONS[name];
      return constants.length ? (z) => apply(z, ...constants) : apply;
    });
    return byChannel(layer, (channel, at) => functions[channel % functions.length](values[at]));
  },
  softmax: (values) => softmax(values),
  Maxout(values, { pieces, ...layer }) {
    const area = values.length / layer.input[0];
    return byChannel(layer, (channel, at) => {
      const first = at + channel * (pieces - 1) * area;
      return Math.max(...range(pieces).map((piece) => values[first + piece * area]));
    });
  },
  LocalResponseNorm(values, { size, alpha, beta, k, ...layer }) {
    const area = values.length / layer.input[0];
    const offsets = range(size).map((i) => (i - Math.floor(size / 2)) * area);
    return byChannel(layer, (_, at) => {
      const loudness = mean(offsets.map((offset) => (values[at + offset] ?? 0) ** 2));
      return values[at] / (k + alpha * loudness) ** beta;
    });
  },
};

/** How a layer that holds others joins the ends of its branches. */
const JOINS = {
  Sequential: (made) => made,
  Residual: (made, carried) => made.map((value, i) => value + carried[i]),
  Concatenate: (made, carried) => Float64Array.from([...made, ...carried]),
};

/** Read the weights of described layers, once. */
export const unpackLayers = (layers) =>
  layers.map((layer) => ({
    ...layer,
    ...(layer.weight && { weight: unpackFlat(layer.weight), bias: unpackFlat(layer.bias) }),
    ...(layer.branches && { branches: layer.branches.map(unpackLayers) }),
  }));

/** Yield the outputs of each layer as it is run, those inside others too, and return the last. */
function* steps(layers, values) {
  for (const layer of layers) {
    if (layer.branches) {
      const ends = [];
      for (const branch of layer.branches) ends.push(yield* steps(branch, values));
      values = JOINS[layer.kind](...ends);
    } else values = KINDS[layer.kind](values, layer);
    yield values;
  }
  return values;
}

/** List what each layer puts out. The last entry is the network's answer. */
export const trace = (layers, inputs) => [...steps(layers, Float64Array.from(inputs))];

/** Find the network's answer, pausing between layers so that the page keeps up with a pen. */
export async function runGently(layers, inputs) {
  let [outputs, since] = [undefined, performance.now()];
  for (outputs of steps(layers, Float64Array.from(inputs))) {
    if (performance.now() - since < 6) continue;
    await new Promise((resume) => setTimeout(resume));
    since = performance.now();
  }
  return outputs;
}
