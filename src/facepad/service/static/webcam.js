// The webcam, and its frames' way to the service.

import { openStream } from "./api.js";
import { byId, showBox, showMedia, write } from "./view.js";

const JPEG_QUALITY = 0.92;
// From a frame's capture until its verdict leaves the page.
const LIFETIME_MILLISECONDS = 1500;
const SILENT_SERVICE = "The service is not answering in time. Check that it is running, and check the network.";
const FROZEN_CAMERA = "The camera is frozen: it gives no new picture. Check its connection.";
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

function requireCamera() {
  // A camera that was unplugged leaves its last picture standing, which must not go on being judged.
  if (!video.srcObject.active) throw new Error("The camera stopped. Check its connection, and try again.");
}

export function grabFrame() {
  requireCamera();
  Object.assign(canvas, { width: video.videoWidth, height: video.videoHeight });
  canvas.getContext("2d").drawImage(video, 0, 0);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", JPEG_QUALITY));
}

async function newPicture(signal) {
  const shown = new Promise((resolve) => video.requestVideoFrameCallback(resolve));
  while (!(await Promise.race([shown, pause(200)]))) {
    signal.throwIfAborted();
    requireCamera();
  }
}

// Yields frames with their results. A frame is taken only once the last is answered, so that none waits in a queue.
// When the last result grows too old and there is no newer one, `expire` is called with the cause.
export async function* watch(milliseconds, signal, expire = (cause) => write("guide-status", cause)) {
  const finished = new AbortController();
  let cause = SILENT_SERVICE;
  let timer = null;
  const expireAt = (time) => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (signal.aborted) return;
      byId("box").hidden = true;
      expire(cause);
      // The cause can change while there is no verdict.
      expireAt(performance.now() + LIFETIME_MILLISECONDS);
    }, time - performance.now());
  };
  try {
    expireAt(performance.now() + LIFETIME_MILLISECONDS);
    const judge = await openStream(AbortSignal.any([signal, finished.signal]));
    while (true) {
      const due = pause(milliseconds);
      cause = FROZEN_CAMERA;
      await newPicture(signal);
      const expiry = performance.now() + LIFETIME_MILLISECONDS;
      const frame = await grabFrame();
      cause = SILENT_SERVICE;
      const result = await judge(frame);
      signal.throwIfAborted();
      if (performance.now() < expiry) {
        expireAt(expiry);
        yield { frame, result };
      }
      await due;
      signal.throwIfAborted();
    }
  } finally {
    clearTimeout(timer);
    finished.abort();
  }
}

export function followFace(box, verdict) {
  // Turning a phone changes the picture's shape.
  showMedia(video);
  showBox(box, verdict, video);
}
