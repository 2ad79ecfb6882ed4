// The page does one thing at a time: check a file, watch the webcam, or test the camera.

import { call, useKey } from "./api.js";
import { testCamera } from "./camera-test.js";
import * as view from "./view.js";
import { followFace, grabFrame, startWebcam, watch } from "./webcam.js";

const { byId } = view;
const MILLISECONDS_APART = 80;

let offer = null;
let unlocked = false;
let current = new AbortController();
let watching = false;

// Ends whatever is going on, with its camera, connection and requests, and starts `activity`.
async function begin(activity = () => {}) {
  current.abort();
  const { signal } = (current = new AbortController());
  setWatching(false);
  view.showError("");
  view.showCard("result");
  view.showPlaceholder();
  view.showWaiting("", "No capture yet", "Choose a file or start the webcam.");
  try {
    await activity(signal);
  } catch (error) {
    if (signal.aborted) return;
    begin();
    view.showError(error.message);
  }
}

function setWatching(value) {
  watching = value;
  view.write("camera", watching ? "Stop the webcam" : "Start the webcam");
}

async function checkFile(file, signal) {
  view.showWaiting(file.name, "Checking…");
  const refuse = (cause) => new Error(`${file.name}: ${cause}`);
  if (file.size > offer.max_upload_bytes) {
    throw refuse(`It is past the limit of ${offer.max_upload_bytes / 2 ** 20} MiB. Use a smaller or shorter copy.`);
  }
  const route = offer.why_no_explanation ? "v1/check" : "v1/explain";
  const answer = call(route, { method: "POST", body: file, signal }).then(
    (result) => {
      view.showResult(result);
      return result;
    },
    (error) => Promise.reject(refuse(error.message)),
  );
  const [result, picture] = await Promise.all([answer, view.showFile(file, signal)]);
  if (picture) view.showBox(result.box, result.verdict, picture);
  if (result.explanation) await view.showExplanation(result.explanation, signal);
}

async function watchWebcam(signal) {
  setWatching(true);
  view.showWaiting("Webcam", "Starting…", "Allow the browser to use the camera.");
  await startWebcam(signal);
  byId("snapshot").hidden = Boolean(offer.why_no_explanation);
  for await (const { result } of watch(MILLISECONDS_APART, signal)) {
    followFace(result.box, result.verdict);
    view.showResult(result);
  }
}

function takeFile(file) {
  if (file && unlocked) begin((signal) => checkFile(file, signal));
}

async function unlock() {
  const card = await call("v1/model");
  const tested = card.tested_attack_types.join(", ") || "none stated";
  const simulated = card.training_data.simulated ? " Trained on simulated data." : "";
  view.write("about", `Model: ${card.recipe_name}. Attack types that it was tested on: ${tested}.${simulated}`);
  unlocked = true;
  byId("key-form").hidden = true;
  byId("choose").disabled = byId("camera").disabled = false;
  byId("test").hidden = Boolean(offer.why_no_camera_test);
}

byId("key-form").onsubmit = (event) => {
  event.preventDefault();
  begin(async () => {
    useKey(byId("key").value.trim());
    await unlock();
    byId("key").value = "";
    byId("choose").focus();
  });
};
byId("choose").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  takeFile(target.files[0]);
  // Otherwise the same file could not be chosen twice.
  target.value = "";
};
byId("camera").onclick = () => (watching ? begin() : begin(watchWebcam));
byId("snapshot").onclick = async () => {
  takeFile(new File([await grabFrame()], "Webcam frame", { type: "image/jpeg" }));
  byId("camera").focus({ preventScroll: true });
};
byId("test").onclick = () => begin(testCamera);
byId("cancel").onclick = () => {
  begin();
  byId("test").focus();
};

document.addEventListener("paste", (event) => takeFile(event.clipboardData.files[0]));
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") takeFile(event.dataTransfer.files[0]);
  });
}

begin(async () => {
  offer = await call("v1/service");
  if (!offer.needs_key) return unlock();
  byId("key-form").hidden = false;
  byId("key").focus();
});
