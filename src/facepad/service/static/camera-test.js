// "Test my camera": record the user, then a photo, and show the error rates and the adapted model.

import { call } from "./api.js";
import { byId, element, showCard, showPlaceholder, write } from "./view.js";
import { followFace, startWebcam, watch } from "./webcam.js";

// Frames that follow each other more closely are near copies, and teach nothing new.
const MILLISECONDS_APART = 250;
// Time to get the photo up and one's own face out of view, which would otherwise be recorded as an attack.
const COUNTDOWN_SECONDS = { bona_fide: 0, attack: 3 };

const progress = byId("progress");
const record = byId("record");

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
  showStep("adapting");
  progress.removeAttribute("value");
  showReport(await call("v1/camera-test", { method: "POST", body: pictures, signal }), signal);
}

function showStep(step) {
  for (const part of document.querySelectorAll("[data-step]")) part.hidden = part.dataset.step !== step;
  record.hidden = step === "adapting";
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
    const usable = !result.reason || result.reason === "too_few_frames";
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

function showReport(report, signal) {
  for (const when of ["before", "after"]) {
    const { bpcer, apcer_pooled: apcer, counts } = report[when];
    showRate(`${when}-bpcer`, bpcer, counts.bona_fide.rejected, counts.bona_fide.scored);
    showRate(`${when}-apcer`, apcer, counts.attack.accepted, counts.attack.scored);
  }
  byId("warnings").replaceChildren(...report.warnings.map((warning) => element("li", warning)));

  const text = atob(report.model);
  const address = URL.createObjectURL(new Blob([new Uint8Array(text.length).map((_, at) => text.charCodeAt(at))]));
  signal.addEventListener("abort", () => URL.revokeObjectURL(address));
  byId("download").href = address;
  showCard("report");
  byId("report").focus();
}

function showRate(id, rate, errors, total) {
  const share = rate === null ? "–" : `${Math.round(100 * rate)}%`;
  byId(id).replaceChildren(share, element("small", `${errors} of ${total}`));
}
