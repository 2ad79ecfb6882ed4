// "Test my camera": record the user, then a photo, and show the error rates and the adapted model.

import { call } from "./api.js";
import { showReport } from "./camera-report.js";
import { byId, showCard, showPlaceholder, write } from "./view.js";
import { followFace, startWebcam, watch } from "./webcam.js";

// Frames that follow each other more closely are near copies, and teach nothing new.
const MILLISECONDS_APART = 250;
// Time to get the photo up and one's own face out of view, which would otherwise be recorded as an attack.
const COUNTDOWN_SECONDS = { bona_fide: 0, attack: 3 };
// These come of the model's score or of the attempt so far. Leaving such frames out would flatter the model.
const NO_FAULT = [null, "too_few_frames", "too_close"];

const progress = byId("progress");
const record = byId("record");
const retry = byId("retry");

export async function testCamera(signal) {
  const pictures = new FormData();
  const recorded = new AbortController();
  const whileRecording = AbortSignal.any([signal, recorded.signal]);
  await startWebcam(whileRecording);
  showCard("guide");
  await recordStep("bona_fide", pictures, whileRecording);
  await recordStep("attack", pictures, whileRecording);
  recorded.abort();

  showPlaceholder("The camera is off.");
  showReport(await measure(pictures, signal), signal);
}

// The recordings took a person's time, so they are kept until the service has judged them or the test is cancelled.
async function measure(pictures, signal) {
  while (true) {
    showStep("adapting");
    progress.removeAttribute("value");
    try {
      return await call("v1/camera-test", { method: "POST", body: pictures, signal });
    } catch (error) {
      signal.throwIfAborted();
      if (error.cause?.served) return error.cause;
      showStep("failed");
      write("guide-status", error.message);
      retry.focus();
      await new Promise((resolve) => (retry.onclick = resolve));
    }
  }
}

function showStep(step) {
  for (const part of document.querySelectorAll("[data-step]")) part.hidden = part.dataset.step !== step;
  record.hidden = !(step in COUNTDOWN_SECONDS);
  progress.hidden = step === "failed";
  write("guide-status", "");
}

async function recordStep(step, pictures, signal) {
  showStep(step);
  progress.value = 0;
  let field = null;
  let start = null;
  // Unlike `disabled`, this leaves the keyboard's focus where it is.
  record.ariaDisabled = byId("attack-type").disabled = false;
  record.onclick = () => {
    field ??= step === "bona_fide" ? step : document.querySelector("[name=attack-type]:checked").value;
    start ??= performance.now() + 1000 * COUNTDOWN_SECONDS[step];
    record.ariaDisabled = byId("attack-type").disabled = true;
  };
  record.focus({ preventScroll: true });

  for await (const { frame, result } of watch(MILLISECONDS_APART, signal)) {
    const usable = NO_FAULT.includes(result.reason);
    // The model's verdict is what is under test, so the box tells only whether the frame can be used.
    followFace(result.box, usable ? "usable" : "undetermined");
    const countdown = field ? Math.ceil((start - performance.now()) / 1000) : 0;
    if (countdown > 0) {
      write("guide-status", `Recording in ${countdown}…`);
      continue;
    }
    write("guide-status", usable ? (field ? "Recording…" : "Ready. Press Record.") : result.advice);
    if (!field || !usable) continue;
    pictures.append(field, frame, "frame.jpg");
    if (++progress.value === progress.max) return;
  }
}
