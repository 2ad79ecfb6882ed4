// The webcam, and its frames' way to the service.

import { openStream } from "./api.js";
import { byId, showBox, showMedia } from "./view.js";

const JPEG_QUALITY = 0.92;
const FAULTS = {
  NotAllowedError: "The browser may not use the camera. Allow it in the address bar, and try again.",
  NotFoundError: "No camera was found. Connect one, and try again.",
  NotReadableError: "The camera cannot be read. Close other programs that use it, and try again.",
};

const video = byId("webcam");
const canvas = document.createElement("canvas");

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// The camera stays on until `signal` aborts.
export async function startWebcam(signal) {
  if (!navigator.mediaDevices) throw new Error("Browsers give the camera only to pages on HTTPS or localhost.");
  const camera = await navigator.mediaDevices
    .getUserMedia({ video: { facingMode: "user", width: 640, height: 480 } })
    .catch((error) => {
      throw new Error(FAULTS[error.name] ?? `The camera did not start: ${error.message}`);
    });
  const stop = () => camera.getTracks().forEach((track) => track.stop());
  if (signal.aborted) stop();
  signal.throwIfAborted();
  signal.addEventListener("abort", stop);
  video.srcObject = camera;
  await video.play();
  signal.throwIfAborted();
  showMedia(video);
}

export function grabFrame() {
  // A camera that was unplugged leaves its last picture standing, which must not go on being judged.
  if (!video.srcObject.active) throw new Error("The camera stopped. Check its connection, and try again.");
  Object.assign(canvas, { width: video.videoWidth, height: video.videoHeight });
  canvas.getContext("2d").drawImage(video, 0, 0);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", JPEG_QUALITY));
}

// Yields frames with their results. A frame is taken only once the last is answered, so that none is ever stale.
export async function* watch(milliseconds, signal) {
  const finished = new AbortController();
  try {
    const judge = await openStream(AbortSignal.any([signal, finished.signal]));
    while (true) {
      const due = pause(milliseconds);
      const frame = await grabFrame();
      const result = await judge(frame);
      signal.throwIfAborted();
      yield { frame, result };
      await due;
      signal.throwIfAborted();
    }
  } finally {
    finished.abort();
  }
}

export function followFace(box, verdict) {
  // Turning a phone changes the picture's shape.
  showMedia(video);
  showBox(box, verdict, video);
}
