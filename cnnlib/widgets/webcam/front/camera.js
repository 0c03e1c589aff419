// Pictures from the camera or from a file, as small JPEGs.

import { newPen, readPicture } from "../../front/pictures.js";

const REASONS = {
  NotAllowedError:
    "Permission to use the camera was refused. Allow it in the browser's settings for this page.",
  NotFoundError: "No camera was found.",
  NotReadableError: "The camera would not start. Another program may be using it.",
};

/** Ask for the camera's stream, or throw a message that says why there is none. */
export async function openCamera() {
  if (!isSecureContext) {
    throw new Error(
      "This page's address is not secure, so the browser offers no camera. " +
        "Open Jupyter at localhost, or over https.",
    );
  }
  try {
    return await navigator.mediaDevices.getUserMedia({ video: { width: 640, height: 480 } });
  } catch (error) {
    const reason = REASONS[error.name] ?? `The camera would not start (${error.message}).`;
    throw new Error(reason, { cause: error });
  }
}

export const release = (stream) => stream?.getTracks().forEach((track) => track.stop());

// Not toBlob, which waits until the page is idle, and so can take a second.
const encoded = (pen) => pen.canvas.toDataURL("image/jpeg", 0.9);

/** The bytes that a data address holds. */
export const bytesOf = (address) =>
  Uint8Array.from(atob(address.split(",")[1]), (letter) => letter.charCodeAt(0)).buffer;

/** The video's present frame, as a data address. */
export function grab(video, { longest }) {
  const full = [video.videoWidth, video.videoHeight];
  const size = full.map((side) => Math.round(side * Math.min(1, longest / Math.max(...full))));
  const pen = newPen(...size);
  pen.drawImage(video, 0, 0, ...size);
  return encoded(pen);
}

/** A file's picture, shrunk and laid over white, as a data address and its width over its height. */
export async function shrink(file, { longest, mostPixels }) {
  const image = await readPicture(file, longest, mostPixels);
  const pen = newPen(image.width, image.height);
  pen.putImageData(image, 0, 0);
  Object.assign(pen, { globalCompositeOperation: "destination-over", fillStyle: "white" });
  pen.fillRect(0, 0, image.width, image.height);
  return { address: encoded(pen), shape: image.width / image.height };
}
