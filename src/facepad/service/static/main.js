// The page does one thing at a time: check a file, watch the webcam, or test the camera.

import { call, useKey, WrongKey } from "./api.js";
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
    if (error instanceof WrongKey) askForKey();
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
  // Left to `fetch`, a file that cannot be read would fail as it does when the service is down.
  const body = await file.arrayBuffer().catch(() => {
    throw refuse("It is a folder, or cannot be read. Choose one picture or video.");
  });
  signal.throwIfAborted();
  const route = offer.why_no_explanation ? "v1/check" : "v1/explain";
  const answer = call(route, { method: "POST", body, signal }).then(
    (result) => {
      view.showResult(result);
      return result;
    },
    (error) => Promise.reject(error instanceof WrongKey ? error : refuse(error.message)),
  );
  const [result, media] = await Promise.all([answer, view.showFile(file, signal)]);
  if (media?.id === "clip") view.followClip(result, signal);
  else if (media) view.showBox(result.box, result.verdict, media);
  if (result.explanation) await view.showExplanation(result.explanation, signal);
}

async function watchWebcam(signal) {
  setWatching(true);
  view.showWaiting("Webcam", "Starting…", "Allow the browser to use the camera.");
  await startWebcam(signal);
  const expire = (cause) => view.showWaiting("Webcam", "No verdict", cause);
  for await (const { result } of watch(MILLISECONDS_APART, signal, expire)) {
    byId("snapshot").hidden = Boolean(offer.why_no_explanation);
    followFace(result.box, result.verdict);
    view.showResult(result);
  }
}

function takeFile(file) {
  begin((signal) => {
    if (!unlocked) throw new Error("Nothing can be checked until the service has answered and has its API key.");
    if (!file) throw new Error("That is a link or text. Save the picture or video, and choose the file.");
    return checkFile(file, signal);
  });
}

function setUnlocked(value) {
  unlocked = value;
  byId("key-form").hidden = unlocked;
  byId("choose").disabled = byId("camera").disabled = !unlocked;
  byId("test").hidden = !unlocked || Boolean(offer.why_no_camera_test);
}

function askForKey() {
  setUnlocked(false);
  byId("key").focus();
}

async function unlock() {
  const card = await call("v1/model");
  const tested = card.tested_attack_types.join(", ") || "none stated";
  const simulated = card.training_data.simulated ? " Trained on simulated data." : "";
  view.write("about", `Model: ${card.recipe_name}. Attack types that it was tested on: ${tested}.${simulated}`);
  setUnlocked(true);
}

byId("key-form").onsubmit = (event) => {
  event.preventDefault();
  begin(async () => {
    useKey(byId("key").value.trim());
    // A service that has a new key was restarted, perhaps with other options.
    offer = await call("v1/service");
    await unlock();
    byId("key").value = "";
    byId("choose").focus();
  });
};
byId("choose").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  if (target.files.length) takeFile(target.files[0]);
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

document.addEventListener("paste", (event) => {
  if (event.target !== byId("key")) takeFile(event.clipboardData.files[0]);
});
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
  askForKey();
});
