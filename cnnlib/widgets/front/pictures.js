// A reader's picture, read as `cnnlib.data.read_image` reads it: upright, and laid over white.

import { imageOf, mapped } from "./morphology.js";

const MOST_BYTES = 100e6;

/** The pen of a new, clear canvas. */
export function newPen(width, height) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  return canvas.getContext("2d", { willReadFrequently: true });
}

/** How opaque each pixel of some ImageData is, from 0 to 1. */
export const opacityOf = ({ height, width, data }) =>
  imageOf(height, width, (row, column) => data[4 * (row * width + column) + 3] / 255);

/** Split ImageData into its `opacity`, and its red, green and blue `channels` laid over white. */
export function split(picture) {
  const opacity = opacityOf(picture);
  const overWhite = (channel) =>
    mapped(opacity, (share, i) => 1 - share + (share * picture.data[4 * i + channel]) / 255);
  return { opacity, channels: [0, 1, 2].map(overWhite) };
}

/** Find a picture's size from its header, which costs little however large it is. */
function measure(file) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(file) });
  return new Promise((resolve, reject) => {
    image.onload = () => resolve(image.naturalWidth * image.naturalHeight);
    image.onerror = reject;
  }).finally(() => URL.revokeObjectURL(image.src));
}

/** Shrink by at most half at a time, so that no pixel of a thin line is skipped. */
function shrunk(source, width, height) {
  if (source.width > 2 * width) source = shrunk(source, 2 * width, 2 * height).canvas;
  const pen = newPen(width, height);
  pen.imageSmoothingQuality = "high";
  pen.drawImage(source, 0, 0, width, height);
  return pen;
}

/** Read a file as ImageData of at most `longest` pixels a side, or throw a message that says why not. */
export async function readPicture(file, longest, mostPixels) {
  const tooLarge = (limit) =>
    new Error(`${file.name} has more than ${limit}. Save a smaller copy.`);
  function unreadable() {
    throw new Error(
      `${file.name} is not a picture that this browser can read. Try a JPEG or a PNG.`,
    );
  }
  if (file.size > MOST_BYTES) throw tooLarge(`${MOST_BYTES / 1e6} MB`);
  const pixels = await measure(file).catch(unreadable);
  if (pixels > mostPixels) throw tooLarge(`${mostPixels / 1e6} million pixels`);
  const bitmap = await createImageBitmap(file, { colorSpaceConversion: "none" }).catch(unreadable);
  const scale = Math.min(1, longest / Math.max(bitmap.width, bitmap.height));
  const size = [bitmap.width, bitmap.height].map((side) => Math.max(1, Math.round(side * scale)));
  const image = shrunk(bitmap, ...size).getImageData(0, 0, ...size);
  bitmap.close();
  return image;
}
